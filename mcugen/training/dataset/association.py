"""How closely columns go together."""

import numpy as np

from mcugen.support.arrays import Floats


def ranks(column: Floats) -> Floats:
    """Each value's position in order. Equal values share the middle of their positions."""
    _, positions, sizes = np.unique(column, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(sizes) - sizes / 2)[positions]


def rank_correlation(one: Floats, other: Floats) -> float:
    """The size of Spearman's coefficient: 1 where one only rises, or only falls, with the other."""
    return float(abs(np.corrcoef(ranks(one), ranks(other))[0, 1])) if np.ptp(one) and np.ptp(other) else 0.0


def unexplained(x: Floats, y: Floats) -> float:
    """The share of y's variance that a plane over the columns of x leaves: 1 - R²."""
    x, y = x - x.mean(axis=0), y - y.mean()
    if not y.any():
        return 0.0
    scaled, y = x / np.where(x.any(axis=0), np.abs(x).max(axis=0), 1), y / np.abs(y).max()
    residuals = y - scaled @ np.linalg.lstsq(scaled, y, rcond=None)[0]
    return float(np.sum(residuals**2) / np.sum(y**2))
