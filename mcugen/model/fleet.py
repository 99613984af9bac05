"""What a pilot run showed of a product whose units each have their own coefficients.

The body's theta is the nominal unit. A unit's coefficient is a whole count of its step.
"""

import math

import numpy as np

from mcugen import limits
from mcugen.model import formula
from mcugen.model.layers import Layers
from mcugen.model.records import Record, require
from mcugen.support.arrays import Floats

Matrix = tuple[tuple[float, ...], ...]
MOST_COUNT = 2**31 - 1


class Coefficients(Record, frozen=True, kw_only=True):
    """One output's. Each list is in the order of theta, intercept first."""

    steps: tuple[float, ...]  # powers of two
    low: tuple[int, ...]  # the limits, in counts
    high: tuple[int, ...]
    span: tuple[float, float]  # of the output in the first pilot run, which sets the steps of its trim
    covariance: Matrix  # of theta, from unit to unit
    noise: float  # the standard deviation of a reading about its own unit's fit
    max_error: float | None = None  # the largest residual of a good unit, where the pilot could tell
    freedom: int | None = None  # the degrees of freedom of the noise


class Region(Record, frozen=True, kw_only=True):
    """Where the pilot run was calibrated."""

    points: Matrix  # rows that span it: the inputs, and then the targets
    sensing: tuple[int, ...]  # the inputs that differ from unit to unit at one such point


class Fleet(Record, frozen=True, kw_only=True):
    unit: str  # the column that names a row's unit
    units: int  # how many the spread was measured on
    moments: Matrix  # the mean over the pilot's rows of each product of two terms: where units are used
    outputs: tuple[Coefficients, ...]
    earlier_units: int | None = None  # in format 2: the fewest of any pilot run that it was trained over
    region: Region | None = None
    ranges: tuple[tuple[float, float], ...] = ()  # of each input: every header takes these readings
    nominal_crc: int = 0  # ties a trim to the nominal unit that it was set on

    @property
    def fewest_units(self) -> int:
        """A small pilot's headers have wide ranges, which the units that were shipped with them may use."""
        return min(self.units, self.earlier_units or self.units)

    @property
    def has_intercept(self) -> bool:
        return bool(self.moments[0][0])

    def validate(self, body: Layers) -> None:
        theta = body.layers[0].theta
        size = len(theta[0])
        check_size(size * len(theta))
        require(self.units >= 2 and len(self.outputs) == len(theta), "its fleet does not match the outputs")
        for own, nominal in zip(self.outputs, theta, strict=True):
            lists = (own.steps, own.low, own.high, own.covariance, *own.covariance, self.moments)
            require({*map(len, lists), *map(len, self.moments)} == {size}, "its fleet does not match theta")
            require(np.isfinite([own.covariance, self.moments]).all(), "a number is not finite")
            require(own.noise > 0 and own.span[0] < own.span[1], "its fleet has no noise or no span")
            require(all(math.frexp(step)[0] == 0.5 for step in own.steps), "a step is no power of two")
            for value, step, low, high in zip(nominal, own.steps, own.low, own.high, strict=True):
                require(not value % step, "a nominal coefficient is no whole count")
                require(
                    -MOST_COUNT <= low <= value / step <= high <= MOST_COUNT,
                    "a coefficient's limits do not hold its nominal value in 32 bits",
                )
        require(0 <= self.nominal_crc < 2**32, "its nominal_crc is not of 32 bits")
        inputs = len({name for tree in body.formulas for name in formula.columns(tree)})
        if self.ranges:
            ordered = all(low < high for low, high in self.ranges)
            require(len(self.ranges) == inputs and ordered, "its fleet's ranges do not match the inputs")
        if region := self.region:
            fits = {*map(len, region.points)} == {inputs + len(theta)} and {*region.sensing} <= {
                *range(inputs)
            }
            require(fits, "its fleet's region does not match the inputs and outputs")


def check_size(coefficients: int) -> None:
    limits.check(coefficients, limits.UNIT_COEFFICIENTS, "coefficients for each unit")


def rounded(values: Floats) -> Matrix:
    """Without the last digits, which differ from one host's linear algebra to another's."""
    return tuple(tuple(float(f"{value:.12g}") for value in row) for row in np.atleast_2d(values).tolist())
