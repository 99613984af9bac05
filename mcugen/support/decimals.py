"""Numbers that are short to write."""

import math
from fractions import Fraction

import numpy as np

from mcugen.support.arrays import Floats


def power_of_ten(at_most: float) -> Fraction:
    """The largest that does not exceed a positive number."""
    power = Fraction(10) ** int(f"{at_most:e}".partition("e")[2])
    return power if power <= at_most * (1 + 1e-12) else power / 10


def shortest_decimal(number: float | np.float32) -> float:
    """The shortest that rounds to the same float32 as this number does: 17.2 for 17.200000762939453."""
    return float(np.format_float_scientific(np.float32(number), unique=True))


def shortest_decimals(numbers: Floats) -> Floats:
    return np.array([shortest_decimal(each) for each in numbers.flat]).reshape(numbers.shape)


def round_up(number: float) -> float:
    """To three digits."""
    if not 0 < number < math.inf:
        return 0.0 if number == 0 else math.inf
    grid = power_of_ten(number) / 100
    return float((Fraction(number) // grid + 1) * grid)


def roughly(number: float, digits: int = 3) -> str:
    """To so many significant digits, for people: 2430, where Python's own format gives 2.43e+03."""
    return f"{float(f'{number:.{digits}g}'):g}"
