"""Whether rows of one input are noisy readings, or an exact table such as a datasheet's."""

import numpy as np

from mcugen.data.statistics import describe_inputs
from mcugen.support.arrays import Floats
from mcugen.training.dataset import Rows

_FEWEST_POINTS = 10  # with fewer, only a zigzag tells noise from shape
_NEIGHBOURS = np.array([-2, -1, 1, 2])


def shows_noise(rows: Rows) -> bool:
    """Noise puts points above and below their neighbours in turn, and by more than their rounding does."""
    x, reading = np.unique(rows.x[:, 0], return_inverse=True)
    for column in rows.y.T:
        y = np.bincount(reading, column) / np.bincount(reading)
        if len(x) < _FEWEST_POINTS:
            noisy: bool | np.bool_ = turns(y) > 1
        else:
            off, most = _off_the_neighbours_cubic(x, y)
            alternates = np.mean(off[1:] * off[:-1] < 0) > 0.5
            steps = np.hypot(np.gradient(y, x) * _last_digit(x), _last_digit(column[np.argsort(reading)]))
            in_steps = abs(off) / np.maximum(steps[2:-2], 1e-9 * np.ptp(y) + 1e-300)
            # Rounding alone usually leaves a median of 0.3 steps, and never passes `most`.
            noisy = alternates and np.median(in_steps) > 0.45 and (in_steps > most).any()
        if noisy:
            return True
    return False


def turns(y: Floats) -> int:
    """How often values change from rising to falling, or back."""
    steps = np.diff(y)
    return int(np.count_nonzero(np.diff(np.sign(steps[abs(steps) > 1e-9 * np.ptp(y)]))))


def _off_the_neighbours_cubic(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each inner point's distance from Lagrange's cubic through the two points on either side.

    Also the most that rounding all five points could make it, in steps.
    """
    near = np.arange(2, len(x) - 2)[:, None] + _NEIGHBOURS
    offsets = x[near] - x[2:-2, None]
    gaps = offsets[:, None, :] - offsets[:, :, None]
    weights = np.divide(offsets[:, None, :], gaps, out=np.ones_like(gaps), where=gaps != 0).prod(axis=2)
    return ((y[2:-2, None] - y[near]) * weights).sum(axis=1), (1 + abs(weights).sum(axis=1)) / 2


def _last_digit(column: Floats) -> float:
    """The step of a column that was rounded. Set points, such as 10, 20 and 50, were not."""
    decimals = describe_inputs(["x"], [column[:, None]])[0].decimals
    if decimals is None or abs(column).max() * 10.0**decimals > 2**53:
        return 0.0
    steps = np.rint(abs(np.diff(column)) * 10.0**decimals).astype(np.int64)
    return 10.0**-decimals if np.gcd.reduce(steps) == 1 and np.ptp(steps) else 0.0
