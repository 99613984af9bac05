"""How a straight line fits the points so far, so that a slip shows while its point is still set."""

import numpy as np

from mcugen.model.score import score
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly

_STANDS_OUT = 10  # times the worst error among the earlier points


def standing(target: str, x: Floats, y: Floats) -> str | None:
    """`x` has a row of readings for each point, and the newest is last."""
    if len(y) < 3 or not np.ptp(y[:-1]):
        return None
    earlier, now = _line(x, y, len(y) - 1), _line(x, y, len(y))
    miss, fit = abs(earlier[-1] - y[-1]), score(y[:, None], now[:, None])
    said = (
        f"{target}: the line through the earlier points gives {earlier[-1]:.6g} here, {roughly(miss)} off. "
        f"Through all {len(y)}, its RMSE is {roughly(fit.rmse[0])} and its worst error "
        f"{roughly(fit.worst[0])}."
    )
    usual = abs(earlier - y)[:-1].max()
    if len(y) > 3 and miss > max(_STANDS_OUT * usual, np.ptp(y) / 100):
        said += " CHECK THIS POINT: it is a slip, or the sensor bends here."
    return said


def _line(x: Floats, y: Floats, count: int) -> Floats:
    """The answers for every row, from a fit of the first `count`. Few points get only the best readings."""
    centred, mean = x - x[:count].mean(axis=0), y[:count].mean()
    scaled = centred / np.where(centred[:count].any(axis=0), centred[:count].std(axis=0), 1)
    best = np.argsort(-abs(scaled[:count].T @ (y[:count] - mean)))[: max(1, count // 3)]
    theta = np.linalg.lstsq(scaled[:count, best], y[:count] - mean)[0]
    return np.asarray(mean + scaled[:, best] @ theta)
