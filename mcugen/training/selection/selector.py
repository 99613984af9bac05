"""The one selector: cross-validates candidates on the same folds, and keeps the simplest of the best.

`python -m benchmarks.trial` measures how well it chooses, and how true its errors are. Run it after any
change here.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcugen import limits
from mcugen.model.score import Score, score
from mcugen.support.arrays import Flags, Floats
from mcugen.training.dataset import SEED
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.folds import Folds, Splitting
from mcugen.training.selection.criterion import Criterion
from mcugen.training.selection.soundness import is_sound

EXACT = 1e-9  # errors below this are float64's rounding, and all alike
_PROBES = 300
_STANDARD_ERRORS, _LUCK, _NEGLIGIBLE = 2, 2.5, 0.02  # see `_tie`


@dataclass(frozen=True)
class Candidate:
    """An estimator, fitted to the rows of the folds and cross-validated on them."""

    fit: Fit
    score: Score | None  # on the splitting that gives it the largest error; None where nothing checks it
    splitting: str | None  # that one's name
    error: float  # by the criterion
    tie: float  # the largest error that is as good as this one
    sound: bool
    lost: str | None = None  # how early, if its score is from only some folds: "after 2 of 5 folds"

    @property
    def estimator(self) -> Estimator:
        return self.fit.estimator


def select(candidates: Iterable[Candidate]) -> Candidate:
    """The tie rule: the simplest that is as good as the best. An unsound one wins only if all are."""
    every = list(candidates)
    eligible = [each for each in every if each.sound] or every
    best = min(eligible, key=lambda each: each.error)
    tied = (each for each in eligible if each.error <= best.tie)
    return min(tied, key=lambda each: (each.estimator.complexity, each.error))


class Selector:
    """Collects candidates. It gives up on one as soon as that is sure to lose."""

    def __init__(
        self, folds: Folds, relative: bool = False, balanced: bool = False, rival: float = math.inf
    ) -> None:
        """`rival` is a simpler model's error. What is sure to lose to it is scored on no more folds."""
        self.rival = rival
        self.folds, self.criterion = folds, Criterion.of(folds, relative, balanced)
        self.candidates: list[Candidate] = []
        self.to_beat = math.inf  # no error above this is of any interest

    @property
    def winner(self) -> Candidate:
        return select(self.candidates)

    def choose(self, estimators: Iterable[Estimator]) -> Candidate:
        for estimator in estimators:
            self.consider(estimator)
        return self.winner

    def consider(self, estimator: Estimator) -> Candidate | None:
        """Adds the estimator to the candidates, unless it cannot win."""
        bars = (
            each.error if each.estimator.complexity <= estimator.complexity else each.tie
            for each in self.candidates
            if each.sound
        )
        if candidate := self._cross_validate(estimator.fit(self.folds.rows), min([self.to_beat, *bars])):
            self.candidates.append(candidate)
        return candidate

    def cross_validate(self, estimator: Estimator) -> Candidate:
        candidate = self._cross_validate(estimator.fit(self.folds.rows), math.inf)
        assert candidate
        return candidate

    def own_error(self, fit: Fit) -> float:
        """On the rows that it was fitted to. Its cross-validated error is never taken to be less."""
        return self.criterion.error(_finite(fit.fitted))

    def _cross_validate(self, fit: Fit, bar: float) -> Candidate | None:
        """Believes the harshest splitting. None as soon as the error is known to be above `bar`."""
        own = error = self.own_error(fit)
        if own > bar:
            return None
        doubt, chance, scores = self._doubt(fit), 0.0, dict[str, Score]()
        lost = None
        for splitting in self.folds.splittings:
            scored, quoted, compared = self._held_out(fit, splitting, own, min(bar, self.rival) / doubt)
            if (found := self.criterion.error(compared)) >= error:
                error, chance = found, self.criterion.standard_error(compared, splitting.fold)
            if error * doubt > bar:
                return None
            scores[splitting.name] = score(fit.rows.y[scored], quoted[scored], self.folds.classes)
            if not scored.all():
                done, folds = (len(np.unique(each)) for each in (splitting.fold[scored], splitting.fold))
                error, lost = max(error, found / math.sqrt(scored.mean())), f"after {done} of {folds} folds"
                break
            if error * doubt > self.rival:
                break
        error = max(error * doubt, EXACT)
        tie, sound = self._tie(fit, error, chance), is_sound(fit, self.folds)
        uses_every_row = fit.coefficients >= self.folds.conditions and (
            own < 1e-7 or self.folds.levels is not None
        )
        if uses_every_row or not scores:
            return Candidate(fit, None, None, error, tie, sound, lost)
        harshest = max(scores, key=lambda name: self.criterion.size(scores[name]))
        return Candidate(fit, scores[harshest], harshest, error, tie, sound, lost)

    def _tie(self, fit: Fit, error: float, standard_error: float) -> float:
        """A simpler model ties if it is within chance of this one, or negligibly worse.

        With few rows, the best of many formulas fits by luck, so a more complex model must win by more:
        by _LUCK over the number of conditions that its coefficients leave spare.
        """
        spare = max(1, self.folds.conditions - fit.coefficients)
        luck = _LUCK / spare if fit.coefficients or fit.estimator.interpolates else 0
        return error * (1 + max(_STANDARD_ERRORS * standard_error, luck, _NEGLIGIBLE))

    def _held_out(
        self, fit: Fit, splitting: Splitting, own: float, most: float
    ) -> tuple[Flags, Floats, Floats]:
        """The rows that were scored, and the `_views` of their answers.

        It stops once the error passes `most`. Rows still to come count as exact, so it can only rise.
        """
        answers, scored = fit.rows.y.copy(), np.zeros(len(fit.rows), np.bool_)
        for held, values in fit.held_out(splitting):
            answers[held], scored[held] = _finite(values), True
            quoted, compared = self._views(fit, splitting, answers)
            if scored.all() or max(own, self.criterion.error(compared)) > most:
                break
        return scored, quoted, compared

    def _views(self, fit: Fit, splitting: Splitting, answers: Floats) -> tuple[Floats, Floats]:
        """Each row's answers from a fit without its fold: as they are quoted, and as candidates are compared.

        The two differ at the ends of the range. Held out, those rows are an extrapolation, which the real
        model is spared. It is quoted all the same, since a header's range goes a little beyond the rows.
        But it would swamp a comparison, so there the error is the geometric mean of that one and the
        residual. For least squares this is the standardised residual, which has the size of the noise.
        """
        y, inside = fit.rows.y, splitting.inside[:, None]
        if self.folds.classes:  # a class that no other fold has could not have been learnt
            return (np.where(inside, answers, fit.fitted),) * 2
        errors = abs(answers - y)
        if fit.estimator.interpolates:  # its range ends with its rows, and it has no residuals
            usual = np.sqrt(np.mean(errors[splitting.inside] ** 2, axis=0)) if inside.any() else np.inf
            return (np.where(inside, answers, y + np.minimum(errors, usual)),) * 2
        compared = np.where(inside, answers, y + np.sqrt(errors) * np.sqrt(abs(_finite(fit.fitted) - y)))
        return compared if splitting.reaches_far else answers, compared

    def _doubt(self, fit: Fit) -> float:
        """The factor by which the answers' own variance raises the error, in the gaps that the rows leave."""
        on_the_rows = fit.coefficients / len(fit.rows)
        return math.sqrt(1 + max(0.0, fit.variance_ratio(self._probes) - on_the_rows))

    @cached_property
    def _probes(self) -> Floats:
        """Readings between the rows. Each input moves on its own, though the rows' may have gone together."""
        x, random = self.folds.rows.x, np.random.default_rng(SEED)
        read = np.take_along_axis(x, random.integers(len(x), size=(_PROBES, x.shape[1])), axis=0)
        anywhere = random.uniform(x.min(axis=0), x.max(axis=0), read.shape)
        return np.asarray(read + random.random(read.shape) * (anywhere - read))


def _finite(answers: Floats) -> Floats:
    """An answer that does not exist misses by all of the target."""
    return np.nan_to_num(answers).clip(-limits.MAGNITUDE, limits.MAGNITUDE)
