"""Holding a converted model to its library's own answers."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mcugen.importers.source import Agreement, LibraryAnswers
from mcugen.model import Model
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly

_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Comparison:
    what: str  # one kind of answer
    gaps: Floats
    allowed: float | Floats

    @property
    def holds(self) -> bool:
        return bool((self.gaps <= self.allowed).all())

    @property
    def largest(self) -> float:
        return float(self.gaps.max(initial=0))


def ask(library: Callable[[Floats], LibraryAnswers], x: Floats) -> LibraryAnswers:
    """A library's answers, a block of rows at a time. It gets copies, since some write in place."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        blocks = [library(x[start : start + _BLOCK_ROWS].copy()) for start in range(0, len(x), _BLOCK_ROWS)]
    kinds = zip(*blocks, strict=True)
    return LibraryAnswers._make(None if kind[0] is None else np.concatenate(kind) for kind in kinds)


def compare(model: Model, x: Floats, theirs: LibraryAnswers, agreement: Agreement) -> Iterator[Comparison]:
    scores = model.scores(x)
    values = None if theirs.values is None else theirs.values.reshape(len(x), -1)
    if not model.classes:
        assert values is not None
        yield Comparison("predictions", np.abs(scores - values), _allowance(values, agreement))
        return
    allowed = float(_allowance(scores, agreement).max())
    if theirs.classes is not None:
        # The library's class may differ from the model's only where their scores all but tie.
        yield Comparison("classes", scores.max(axis=1) - scores[np.arange(len(x)), theirs.classes], allowed)
    if values is not None:
        if values.shape[1] == 2:  # a Model's first score of two is zero
            values = values - values[:, :1]
        yield Comparison("scores", np.abs(scores[:, -values.shape[1] :] - values), allowed)
    if theirs.probabilities is not None and model.classes.probability:
        gaps = np.abs(model.probabilities(x) - theirs.probabilities)
        # Where every class's logistic underflows, scikit-learn has no probabilities to compare with.
        yield Comparison("probabilities", gaps[scores.max(axis=1) > -700], max(allowed, agreement.span))


def quantisation_gap(model: Model, x: Floats, theirs: LibraryAnswers) -> tuple[float, str]:
    """How far a model is from a library that rounds every neuron to an integer: the most, and in words."""
    if theirs.values is None:
        assert theirs.probabilities is not None
        what, ours, values = "probabilities", model.probabilities(x), theirs.probabilities
    else:
        what, ours, values = "answers", model.scores(x), theirs.values.reshape(len(x), -1)
    if model.classes and theirs.values is not None and model.body.width == 1:
        values = np.hstack([0 * values, values]) if values.shape[1] == 1 else values - values[:, :1]
    gaps = np.abs(ours - values)
    said = f"its {what} differ by up to {roughly(gaps.max())} (RMS {roughly(np.sqrt(np.mean(gaps**2)))})"
    if model.classes:
        changed = np.count_nonzero(values[np.arange(len(x)), ours.argmax(axis=1)] < values.max(axis=1))
        said += f", and {changed:,} of {len(x):,} rows get another class"
    return float(gaps.max()), said


def _allowance(values: Floats, agreement: Agreement) -> Floats:
    """For each column: a share of its span, and the rounding of values that are far from zero."""
    allowed: Floats = agreement.span * np.ptp(values, axis=0) + agreement.size * np.abs(values).max(axis=0)
    return allowed
