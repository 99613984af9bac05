"""Warnings about a fit, each with what to do about it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcugen.model import Classes
from mcugen.model.score import Score
from mcugen.support.arrays import Integers
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.classes import FEWEST_OF_A_CLASS
from mcugen.training.estimators.base import Estimator
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.folds import Folds
from mcugen.training.result import Training
from mcugen.training.selection.selector import EXACT, Candidate, Selector
from mcugen.training.selection.shapes import ShapeSearch
from mcugen.training.selection.soundness import reversal

# Cross-validation is rough, so to tell of every real halving, a measured gain of this much is told.
_WORTH_TELLING = 1.4
_QUICK_ROWS, _QUICK_WORK = 1000, 6e7  # which keep the search to a small part of a run


def better_options(dataset: Dataset, folds: Folds, own: Candidate) -> Iterator[str]:
    """For a polynomial that was spelled out: asks the selector what `--features auto` would choose."""
    spelled = own.estimator
    if not isinstance(spelled, LeastSquares) or spelled.options.descends or spelled.options.l1:
        return
    if not own.score or own.error < 100 * EXACT or not (rival := _quick_search(dataset, folds, spelled)):
        return
    selector = Selector(folds, spelled.relative)
    better = selector.cross_validate(rival)
    if not (better.score and better.sound and better.tie < own.error):
        return
    # A model that is too simple misses its own rows. Held-out ends alone make any line look worse than it is.
    if spelled.complexity < rival.complexity and selector.own_error(own.fit) < _WORTH_TELLING * better.error:
        return
    if not spelled.relative and (_WORTH_TELLING * better.score.rmse < own.score.rmse).any():
        reached, here = (
            ", ".join(roughly(each) for each in found.rmse) for found in (better.score, own.score)
        )
        yield (
            f"Another shape fits these rows better: {rival.arguments} has a cross-validated RMSE of "
            f"{reached}, against {here}. --features auto looks for the best."
        )
    elif selector.criterion.relative:
        weighted = selector.cross_validate(replace(spelled, relative=True))
        yield from _small_answers(own.score, better, weighted)


def _quick_search(dataset: Dataset, folds: Folds, spelled: LeastSquares) -> Estimator | None:
    """The best other shape on a few of the rows, if any is clearly better there."""
    line = spelled.straightened()
    selector = Selector(folds.thinned(_QUICK_ROWS), spelled.relative)
    own = selector.cross_validate(spelled)
    selector.to_beat = own.error / _WORTH_TELLING**0.5
    search = ShapeSearch(dataset, selector, line, _QUICK_WORK)
    search.shapes()
    # A curve needs SciPy, which is slow to load, so it is tried only where no polynomial is sound.
    if line.features == spelled.features and not any(each.sound for each in selector.candidates or [own]):
        search.curve()
    return selector.winner.estimator if selector.candidates else None


def _small_answers(own: Score, better: Candidate, weighted: Candidate) -> Iterator[str]:
    """`weighted` is the same polynomial under --relative, which is the least change that may help."""
    assert better.score
    share, arguments = better.score.relative_rmse[0], better.estimator.arguments
    if weighted.score and weighted.score.relative_rmse[0] < min(2 * share, own.relative_rmse[0] / 2):
        share, arguments = weighted.score.relative_rmse[0], "--relative"
    if 2 * share < own.relative_rmse[0]:
        yield (
            f"The small answers are poor: the cross-validated error is {own.relative_rmse[0]:.1%} of the "
            f"value, RMS. With {arguments} it is {share:.1%}."
        )


def warnings_about(training: Training, dataset: Dataset) -> Iterator[str]:
    yield from _stopped_early(training)
    if training.model.classes and training.confusion is not None:
        yield from _weak_classifier(training.model.classes, training.confusion, training.options.balanced)
    elif not training.model.classes:
        yield from _weak(training)
    yield from _turns_round(training, dataset)


def _stopped_early(training: Training) -> Iterator[str]:
    if not (descent := training.descent) or (run := descent.best).ending == "converged":
        return
    scores = "; ".join(
        f"{output.name} has RMSE {output.rmse:.6g} where the exact solver gets {exact.rmse:.6g}"
        + (", which is worse than guessing the mean" if (output.r2 or 0) < 0 else "")
        for output, exact in zip(training.model.outputs, training.exact, strict=False)
    )
    if training.model.classes:
        scores = f"J is {run.costs[-1]:.6g} where the exact solver gets {descent.lowest_cost:.6g}"
    remedy = "a smaller --epsilon" if run.ending == "epsilon" else "more --iterations"
    if run.alpha < descent.safe_alpha:  # "larger" alone would lead past the rate at which it diverges
        remedy = f"--alpha {descent.safe_alpha:g} or {remedy}"
    yield (
        f"Gradient descent stopped short of the optimum, after {run.iterations:,} iterations: {scores}. "
        f"Use {remedy}, or just --solver gd, which runs to the end."
    )


def _weak(training: Training) -> Iterator[str]:
    for output in training.exact or training.model.outputs:
        rmse, cv, baseline = output.rmse or 0, output.cv_rmse, output.baseline_rmse or 0
        if cv is None:
            yield f"The fit of {output.name} uses up every row or set point, so nothing checks it."
        elif cv > 0.9 * baseline and (output.r2 or 0) < 0.5:
            yield (
                f"The model barely predicts {output.name}: on rows that it has not seen, its error is "
                f"{roughly(cv, 4)}, {'little' if cv < baseline else 'no'} better than the "
                f"{roughly(baseline, 4)} of always guessing the mean."
            )
        elif cv > 2 * rmse and cv > 1e-3 * baseline and not training.model.is_reference:
            yield (
                f"The RMSE of {output.name} flatters the model: it is {roughly(rmse, 4)} on the training "
                f"rows, but {roughly(cv, 4)} on rows held out ({training.model.validation}). Collect more "
                "rows, or fit a simpler model."
            )


def _weak_classifier(classes: Classes, confusion: Integers, balanced: bool) -> Iterator[str]:
    cv, baseline, each = classes.cv_accuracy or 0, classes.baseline_accuracy or 0, ""
    if classes.cv_balanced_accuracy is not None:
        cv, baseline, each = classes.cv_balanced_accuracy, 1 / len(classes.labels), " of each class"
    if 1 - cv > 0.9 * (1 - baseline):
        yield (
            f"The model barely predicts the class: it is right on {cv:.1%} of the rows{each} that it has "
            f"not seen, and always guessing the commonest class is right on {baseline:.1%}."
        )
    counts = confusion.sum(axis=1)
    missed = (2 * confusion.diagonal() < counts) & (counts >= FEWEST_OF_A_CLASS) & (counts < counts.max())
    if each and not balanced and missed.any():
        rare = listing(classes.labels[k] for k in np.flatnonzero(missed))
        yield f"The model misses most rows of {rare}. --balanced catches more, at the cost of false alarms."


def _turns_round(training: Training, dataset: Dataset) -> Iterator[str]:
    model = training.model
    if model.classes or model.body.straight or not (found := reversal(dataset.sample, model.scores)):
        return
    (start, end), (first, last) = found.readings, found.answers
    yield (
        f"{model.outputs[found.target].name} {'rises' if found.rises else 'falls'} "
        f"with {model.inputs[0].name} "
        f"in the rows, but the model turns round: it gives {roughly(first, 4)} at {start:.6g}, and "
        f"{roughly(last, 4)} at {end:.6g}. Fit a simpler model, or add rows there."
    )
