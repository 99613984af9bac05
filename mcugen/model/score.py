"""How far some answers are from the truth. Training, import, verification and the report all use this."""

from dataclasses import dataclass

import numpy as np

from mcugen.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Score:
    """Sums over rows, one for each output, so that the scores of two sets of rows add up."""

    rows: int
    squares: Floats
    relative_squares: Floats  # of each error over its true value; not finite where one of those is zero
    worst: Floats
    confusion: Integers | None = None  # a row for each actual class, a column for each predicted one

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.rows + other.rows,
            self.squares + other.squares,
            self.relative_squares + other.relative_squares,
            np.maximum(self.worst, other.worst),
            None if self.confusion is None or other.confusion is None else self.confusion + other.confusion,
        )

    @property
    def rmse(self) -> Floats:
        return np.sqrt(self.squares / self.rows)

    @property
    def relative_rmse(self) -> Floats:
        return np.sqrt(self.relative_squares / self.rows)

    @property
    def accuracy(self) -> float:
        assert self.confusion is not None
        return float(self.confusion.trace() / self.rows)

    @property
    def figures(self) -> list[float]:
        """What is quoted: each output's RMSE, or a classifier's accuracy."""
        return self.rmse.tolist() if self.confusion is None else [self.accuracy]

    @property
    def worst_errors(self) -> list[float]:
        """Each output's. A classifier has none."""
        return self.worst.tolist() if self.confusion is None else []

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls."""
        return float(np.nanmean(self.recalls))

    @property
    def recalls(self) -> Floats:
        """The share of each class's rows that were given that class. NaN for a class with no rows."""
        assert self.confusion is not None
        with np.errstate(invalid="ignore"):
            return np.asarray(self.confusion.diagonal() / self.confusion.sum(axis=1))


def score(actual: Floats, predicted: Floats, classes: int = 0) -> Score:
    """Both have a row for each reading, and a column for each output.

    With a number of `classes`, the one column holds their indices. A row with an index outside them is a
    miss, and has no cell in the confusion matrix.
    """
    with np.errstate(all="ignore"):
        errors = np.asfortranarray(predicted - actual)
        shares = errors / actual
        # einsum, since BLAS would share a product this small among threads, and stall on a busy core.
        squares, relative = (np.einsum("ij,ij->j", each, each) for each in (errors, shares))
    confusion = None
    if classes:
        known = (actual >= 0) & (actual < classes) & (predicted >= 0) & (predicted < classes)
        cells = (actual * classes + predicted)[known].astype(np.int64)
        confusion = np.bincount(cells, minlength=classes**2).reshape(classes, classes)
    return Score(len(actual), squares, relative, np.abs(errors).max(axis=0, initial=0), confusion)
