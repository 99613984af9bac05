"""The candidates of `--model auto`: families from the simplest, each in rising sizes, within the budgets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.support.progress import progress
from mcugen.training.dataset import Dataset
from mcugen.training.folds import Folds
from mcugen.training.options import EITHER_TASK, TrainOptions
from mcugen.training.result import Training, Trial, trained
from mcugen.training.selection.choice import choose
from mcugen.training.selection.criterion import Criterion
from mcugen.training.selection.selector import Candidate, select

_MOST_SQUARED = 24  # inputs, whose products are some 300 terms
_NETWORKS = (4, 8, 16, 32)  # hidden neurons
_BOOSTS = {3: (10, 20, 40, 80, 160), 5: (20, 80)}  # numbers of trees, by depth
_MOST_BOOSTED = 330  # trees for all the classes together, since each has its own
_GAIN = 1.02  # by which a size must beat the one before, for the next to be tried
_BISECTIONS = 2  # between the largest size that keeps the budgets and the next

Weigh = Callable[[Model, Trial], Trial]
"""Adds to a trial what its model costs on the chips, and whether that is too much."""


class OverBudget(McugenError):
    """No model keeps the budgets. The run is that of one of them, with every trial."""

    def __init__(self, training: Training) -> None:
        super().__init__("No model keeps the budgets. Raise them, or use fewer inputs.")
        self.training = training


@dataclass(frozen=True)
class Recipe:
    """Some of the options of `train`."""

    model: str
    features: tuple[str, ...] = ()
    degree: int | str | None = None
    hidden: tuple[int, ...] = ()
    trees: int | None = None
    depth: int | None = None

    @property
    def given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def text(self) -> str:
        """As on the command line."""
        words = {name: ",".join(map(str, v)) if isinstance(v, tuple) else v for name, v in self.given.items()}
        return " ".join(f"--{name} {word}" for name, word in words.items())

    @property
    def searches(self) -> bool:
        return self.degree == "auto" or self.features == ("auto",)

    def applied_to(self, options: TrainOptions) -> TrainOptions:
        task = options.task if self.model in EITHER_TASK else None
        return TrainOptions.read({**options.given(), "task": task, **self.given})


@dataclass(frozen=True)
class _Tried:
    recipe: Recipe
    trial: Trial
    candidate: Candidate | None = None
    training: Training | None = None  # where it was fitted to every row, to be weighed

    @property
    def error(self) -> float:
        return self.candidate.error if self.candidate and not self.trial.dropped else math.inf

    def is_no_better_than(self, smaller: "_Tried") -> bool:
        """An error from only some of the folds is too rough to tell."""
        return not (self.trial.lost or smaller.trial.lost) and _GAIN * self.error >= smaller.error


def families(dataset: Dataset, folds: Folds, options: TrainOptions) -> list[list[Recipe]]:
    inputs, classes = len(dataset.roles.features), len(dataset.labels)
    networks = [Recipe("mlp", hidden=(size,)) for size in _NETWORKS]
    if classes:
        trees = [Recipe("tree", depth=depth) for depth in (3, 5, 8)]
        forests = [Recipe("forest", trees=10, depth=6), Recipe("forest", trees=20, depth=8)]
        return [[Recipe("logistic")], trees, networks, forests, *_boosts(classes if classes > 2 else 1)]
    shaped = Recipe("linear", degree="auto") if options.features else Recipe("linear", features=("auto",))
    bent = Recipe("curve") if inputs == 1 else Recipe("linear", degree=2)
    formulas = [[Recipe("linear")], [bent] * (inputs <= _MOST_SQUARED), [shaped]]
    # The smallest network has as many weights as this, and fewer conditions could not check them.
    if options.relative or folds.conditions <= _NETWORKS[0] * (min(inputs, 4) + 2) + 1:
        return formulas
    return [*formulas, networks, *_boosts(len(dataset.roles.targets))]


def _boosts(sums: int) -> list[list[Recipe]]:
    return [
        [Recipe("boost", trees=n, depth=depth) for n in counts if n * sums <= _MOST_BOOSTED or n == counts[0]]
        for depth, counts in _BOOSTS.items()
    ]


def best_model(dataset: Dataset, folds: Folds, options: TrainOptions, weigh: Weigh | None = None) -> Training:
    """Every candidate is fitted as its own options would fit it."""
    search, tried = _Search(dataset, folds, options, weigh), list[_Tried]()
    with progress("Trying models", len(every := families(dataset, folds, options))) as advance:
        for family in every:
            tried += search.grow(family, _error_to_beat(tried))
            advance(1)
    if not (running := _running(tried)):
        raise _refusal(tried)
    winner = select(each.candidate for each in running if each.candidate)
    # The search may have found what a plainer recipe also gives, and that one names it better.
    alike = (each for each in tried if each.candidate and each.candidate.estimator.is_like(winner.estimator))
    best = next(each for each in alike if not each.trial.dropped)
    training = best.training or trained(dataset, winner, best.recipe.applied_to(options))
    chosen = winner.estimator.arguments if best.recipe.searches else best.recipe.text
    trials = tuple(replace(each.trial, kept=each is best) for each in tried)
    return replace(training, chosen=chosen + " --optimize size" * best.trial.compact, trials=trials)


def _running(tried: Sequence[_Tried]) -> list[_Tried]:
    running = [each for each in tried if each.candidate and not each.trial.dropped]
    # The search of shapes has already passed over the other polynomials, under the same tie rule.
    if any(each.recipe.searches for each in running):
        return [each for each in running if each.recipe.model != "linear" or each.recipe.searches]
    return running


def _error_to_beat(tried: Sequence[_Tried]) -> float:
    """Whatever comes after the formulas is more complex than all before it, so it must do better to win."""
    return min(
        (each.error for each in _running(tried) if each.candidate and each.candidate.sound), default=math.inf
    )


@dataclass(frozen=True)
class _Search:
    dataset: Dataset
    folds: Folds
    options: TrainOptions
    weigh: Weigh | None

    def grow(self, family: Sequence[Recipe], rival: float) -> list[_Tried]:
        """Ever larger models, while they get better and keep the budgets."""
        tried: list[_Tried] = []
        for recipe in family:
            last = self.attempt(recipe, math.inf if recipe.model in ("linear", "curve") else rival)
            if last.trial.over_budget and tried:
                return [*tried, *self.bisect(tried[-1].recipe, recipe, _BISECTIONS), last]
            tried.append(last)
            if last.trial.dropped or (len(tried) > 1 and last.is_no_better_than(tried[-2])):
                break
        return tried

    def bisect(self, within: Recipe, over: Recipe, times: int) -> list[_Tried]:
        """Sizes between two, from the smallest. Only for boosting, where each further tree pays."""
        if not times or over.model != "boost" or not (within.trees and over.trees):
            return []
        tried = self.attempt(middle := replace(within, trees=(within.trees + over.trees) // 2))
        if tried.trial.over_budget:
            return [*self.bisect(within, middle, times - 1), tried]
        return [tried, *self.bisect(middle, over, times - 1)]

    def attempt(self, recipe: Recipe, rival: float = math.inf) -> _Tried:
        trial = Trial(recipe.text)
        try:
            options = recipe.applied_to(self.options)
            candidate = choose(self.dataset, self.folds, options, rival)
            training = trained(self.dataset, candidate, options) if self.weigh else None
        except McugenError as error:
            return _Tried(recipe, replace(trial, dropped="cannot be fitted", reason=str(error)))
        trial = replace(trial, lost=candidate.lost)
        if (found := candidate.score) and not candidate.lost:  # a few folds' score would mislead
            weighed = Criterion.of(self.folds, options.relative, options.balanced).class_weights is not None
            trial = replace(trial, scores=(found.balanced_accuracy,) if weighed else tuple(found.figures))
        if self.weigh and training:
            trial = self.weigh(training.model, trial)
        return _Tried(recipe, trial, candidate, training)


def _refusal(tried: Sequence[_Tried]) -> McugenError:
    """Where no model has a header, the simplest one's reason says what is wrong."""
    fitted = next((each.training for each in tried if each.trial.over_budget), None)
    if fitted is None:
        return McugenError(tried[0].trial.reason or "")
    return OverBudget(replace(fitted, trials=tuple(each.trial for each in tried)))
