"""The functions of one value: for each, an enclosure, its slope's enclosure, and its spelling in C.

np.log and np.exp differ between hosts in their last bits, so both are summed here from their series.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mcugen.ir.interval import Interval, between, point
from mcugen.support.arrays import Floats

_SERIES_ERROR = 2.0**-46  # relative; each series below is good to a few units of 2^-53
_LN2_HEAD, _LN2_TAIL = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
_ONE = point(1.0)


def _log(x: Floats) -> Floats:
    """log(m * 2^e) = e*log(2) + 2*atanh(z), with m within [0.7, 1.4) and so |z| < 0.18."""
    mantissa, exponent = np.frexp(np.where((x > 0) & (x < np.inf), x, np.nan))
    small = mantissa < 0.7
    mantissa, exponent = np.where(small, 2 * mantissa, mantissa), exponent - small
    z = (mantissa - 1) / (mantissa + 1)
    square, series = z * z, np.zeros_like(z)
    for odd in range(23, 0, -2):
        series = series * square + 1 / odd
    result: Floats = exponent * _LN2_HEAD + (2 * z * series + exponent * _LN2_TAIL)
    return result


def _exp(x: Floats) -> Floats:
    """exp(k*log(2) + r) = 2^k * exp(r), with |r| < 0.35."""
    x = np.where(x < 700, np.maximum(x, -700), np.nan)
    k = np.rint(np.nan_to_num(x) / _LN2_HEAD)
    r = (x - k * _LN2_HEAD) - k * _LN2_TAIL
    series = np.ones_like(r)
    for order in range(15, 0, -1):
        series = 1 + series * r / order
    return np.ldexp(series, k.astype(np.int32))


def log(x: Interval) -> Interval:
    return Interval(_log(x.lo), _log(x.hi)).widened(_SERIES_ERROR)


def exp(x: Interval) -> Interval:
    return Interval(np.where(x.lo < -700, 0, _exp(x.lo)), _exp(x.hi)).widened(_SERIES_ERROR)


def sqrt(x: Interval) -> Interval:
    return Interval(np.sqrt(x.lo), np.sqrt(x.hi)).widened()


def power(x: Interval, exponent: float) -> Interval:
    if exponent <= 0:
        return power(x, -exponent).reciprocal() if exponent else _ONE + point(0.0) * x

    def of(end: Floats) -> Interval:
        size = exp(point(exponent) * log(point(np.where(end == 0, 1, abs(end)))))
        return size * point(np.where((end < 0) & bool(exponent % 1), np.nan, np.sign(end)))

    x = abs(x) if exponent % 2 == 0 else x
    return Interval(of(x.lo).lo, of(x.hi).hi)


def tanh(x: Interval) -> Interval:
    return _ONE - point(2.0) * (exp(point(2.0) * x.clip(-300, 300)) + _ONE).reciprocal()


def step(x: Interval) -> Interval:
    return Interval(np.heaviside(x.lo, 1.0), np.heaviside(x.hi, 1.0))


def _step_slope(x: Interval) -> Interval:
    """Unknown across the jump."""
    return point(np.where((x.lo >= 0) | (x.hi < 0), 0.0, np.nan))


def _power_slope(x: Interval, exponent: float) -> Interval:
    lower = exponent - 1
    return point(exponent) * (
        power(x, lower) if lower + 1 == exponent else power(x, exponent) * x.reciprocal()
    )


@dataclass(frozen=True)
class Function:
    """Both enclosures take the argument and an exponent, which only `power` reads."""

    value: Callable[[Interval, float], Interval]
    slope: Callable[[Interval, float], Interval]
    c: str
    relative_error: float  # what the float bound assumes of the C library
    absolute_error: float = 0.0
    keeps_infinity: bool = False  # an argument that is not finite never gives a finite result


FUNCTIONS = {
    "log": Function(
        lambda x, _: log(x), lambda x, _: x.reciprocal(), "{prefix}_log({x})", 2.0**-21, 2.0**-22, True
    ),
    "exp": Function(lambda x, _: exp(x), lambda x, _: exp(x), "(float)expf({x})", 2.0**-17),
    "sqrt": Function(
        lambda x, _: sqrt(x),
        lambda x, _: point(0.5) * sqrt(x).reciprocal(),
        "(float)sqrtf({x})",
        2.0**-23,
        keeps_infinity=True,
    ),
    "abs": Function(
        lambda x, _: abs(x),
        lambda x, _: between(np.where(x.lo >= 0, 1, -1), np.where(x.hi <= 0, np.where(x.lo >= 0, 1, -1), 1)),
        "{x} < 0.0f ? -{x} : {x}",
        0.0,
        keeps_infinity=True,
    ),
    "step": Function(lambda x, _: step(x), lambda x, _: _step_slope(x), "{x} < 0.0f ? 0.0f : 1.0f", 0.0),
    "reciprocal": Function(
        lambda x, _: x.reciprocal(), lambda x, _: -(x * x).reciprocal(), "1.0f / {x}", 2.0**-24
    ),
    "power": Function(power, _power_slope, "(float)powf({x}, {exponent})", 2.0**-16),
    "tanh": Function(
        lambda x, _: tanh(x),
        lambda x, _: _ONE - abs(tanh(x)) * abs(tanh(x)),
        "(float)tanhf({x})",
        0.0,
        2.0**-20,
    ),
}
