"""Target transforms: a target may be fitted as a formula of its column, such as log(ppm)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcugen.model import formula
from mcugen.model.formula import Formula
from mcugen.model.inverse import inverse
from mcugen.support.arrays import Floats

_NUDGE = 1e-6


@dataclass(frozen=True)
class Transform:
    formulas: tuple[Formula | None, ...] = ()  # one for each target, or none at all

    def __bool__(self) -> bool:
        return any(self.formulas)

    def forward(self, y: Floats) -> Floats:
        """From the columns' own units to what is fitted."""
        return _through(self.formulas, y)

    def back(self, values: Floats) -> Floats:
        """From fitted values to the columns' own units. NaN where there is no such answer."""
        return _through(self._inverses, values)

    def text(self, target: int) -> str | None:
        own = self.formulas[target] if self else None
        return formula.show(own) if own else None

    def is_logarithm(self, target: int) -> bool:
        own = self.formulas[target] if self else None
        return isinstance(own, formula.Call) and own.function == "log"

    def slopes(self, y: Floats) -> Floats:
        """How fast each fitted value changes with its target, in size."""
        if not self:
            return np.ones_like(y)
        nudge = _NUDGE * np.where(y, abs(y), abs(y).max(axis=0))
        return np.asarray(abs(self.forward(y + nudge) - self.forward(y)) / nudge)

    def relative_weights(self, y: Floats) -> Floats:
        """For one target: what turns each row's fitted error into a share of its value."""
        return np.asarray(1 / (self.slopes(y) * abs(y))[:, 0])

    @cached_property
    def _inverses(self) -> list[Formula | None]:
        return [each and inverse(each) for each in self.formulas]


def _through(formulas: Sequence[Formula | None], y: Floats) -> Floats:
    if not any(formulas):
        return y
    columns = (
        formula.evaluate(each, {formula.columns(each)[0]: column}) if each else column
        for each, column in zip(formulas, y.T, strict=True)
    )
    return np.column_stack(list(columns))
