"""What candidates are compared by: one number for a model's answers, and its standard error."""

import math
from dataclasses import dataclass

import numpy as np

from mcugen.model.score import Score
from mcugen.support.arrays import Floats, Integers
from mcugen.training.dataset.classes import are_very_unequal, class_weights
from mcugen.training.dataset.rows import spread_of
from mcugen.training.folds import Folds


@dataclass(frozen=True)
class Criterion:
    """The share of wrong classes; or the RMSE over the target's spread, the relative RMSE, or both."""

    y: Floats
    spread: Floats  # of each target
    classify: bool
    absolute: bool
    relative: bool
    class_weights: Floats | None = None  # of each row, where the classes count equally

    @classmethod
    def of(cls, folds: Folds, relative: bool, balanced: bool) -> "Criterion":
        """A target that spans decades gets both, since its RMSE alone says nothing of the small answers."""
        y = folds.rows.y
        spread = spread_of(y)
        if folds.classes:
            weighed = balanced or are_very_unequal(np.bincount(y[:, 0].astype(np.int64)))
            return cls(y, spread, True, True, False, class_weights(y) if weighed else None)
        return cls(y, spread, False, not relative, relative or _spans_decades(y))

    def error(self, answers: Floats) -> float:
        """The root mean loss. Of two measures, it is the geometric mean of theirs."""
        means = self._losses(answers).mean(axis=0)
        return float(np.prod(means ** (0.5 / len(means))))

    def standard_error(self, answers: Floats, fold: Integers) -> float:
        """Of `error`, as a share of it, from how much the folds differ."""
        sizes = np.bincount(fold)
        totals = np.array([np.bincount(fold, column) for column in self._losses(answers).T])
        means = totals[:, sizes > 0] / sizes[sizes > 0]
        variation = means.std(axis=1) / np.where(means.any(axis=1), means.mean(axis=1), 1)
        # The root halves a relative error.
        return float(variation.mean() / math.sqrt(max(1, means.shape[1] - 1)) / 2)

    def size(self, found: Score) -> float:
        """Orders the scores of one model by the figure that is printed first."""
        if self.classify:
            return 1 - (found.accuracy if self.class_weights is None else found.balanced_accuracy)
        return float(np.linalg.norm(found.rmse / self.spread if self.absolute else found.relative_rmse))

    def _losses(self, answers: Floats) -> Floats:
        """A row for each reading, and a column for each measure."""
        if self.classify:
            wrong = np.not_equal(answers, self.y).astype(np.float64)
            return wrong if self.class_weights is None else wrong * self.class_weights[:, None]
        scales = [*[self.spread] * self.absolute, *[self.y] * self.relative]
        errors = (((answers - self.y) / scale).clip(-1e100, 1e100) for scale in scales)
        return np.column_stack([np.mean(each**2, axis=1) for each in errors])


def _spans_decades(y: Floats) -> bool:
    """Whether one positive target is spread more evenly on a logarithmic scale than on a linear one."""
    if y.shape[1] > 1 or not 0 < 10 * y.min() <= y.max():
        return False
    log_middle, middle = np.log([y.min(), y.max()]).mean(), np.log((y.min() + y.max()) / 2)
    return bool(np.log(np.median(y)) < (log_middle + middle) / 2)
