"""Whether readings have settled, judged against their own noise.

The window is the later half of all that has arrived since the point was set. It grows as the wait does, so a
step soon falls out of it, while a steady drift only shows more clearly and never passes by being looked at
often.
"""

from dataclasses import dataclass

import numpy as np

from mcugen.support.arrays import Flags, Floats

# A window is long enough with any one of these counts of samples, over at least that many seconds.
_ENOUGH = ((64, 1.0), (16, 5.0))
_SPIKE = 4  # times the deviation that nine samples in ten stay within: over 6 standard deviations
_DRIFT = 1.0  # across the window, in standard deviations of the noise
_RINGING = 2.0  # the most by which the noise may shrink from the window's first half to its second


@dataclass(frozen=True)
class Window:
    mean: Floats  # for each column, without its spikes
    noise: Floats  # standard deviations
    moving: Flags
    samples: int


def window_start(times: Floats, samples: int | None) -> int | None:
    """The index at which the window begins, or None while it is too short. `samples` sets its least size."""
    start = len(times) // 2
    count, seconds = len(times) - start, times[-1] - times[start]
    enough = ((samples, 0.0),) if samples else _ENOUGH
    return start if any(count >= least and seconds >= lasting for least, lasting in enough) else None


def judge(values: Floats) -> Window:
    """`values` has a row for each sample of the window."""
    mean, noise, moving = zip(*map(_column, values.T), strict=True)
    return Window(np.array(mean), np.array(noise), np.array(moving), len(values))


def _column(values: Floats) -> tuple[float, float, bool]:
    middle = np.median(values)
    offsets = values - middle
    usual = abs(offsets) <= _SPIKE * np.quantile(abs(offsets), 0.9, method="higher")
    position, kept = np.linspace(-1, 1, len(values))[usual], offsets[usual]
    trend = np.polynomial.Polynomial.fit(position, kept, 2)(position)
    residuals = kept - trend
    noise = float(np.sqrt(residuals @ residuals / (len(kept) - 3)))
    earlier, later = (half.std() for half in np.array_split(residuals, 2))
    # A spike in the last sample may be the start of a step.
    moving = np.ptp(trend) > _DRIFT * noise or earlier > _RINGING * later or not usual[-1]
    return float(middle + kept.mean()), noise, bool(moving)
