"""Making a header fit the budgets of flash and time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcugen.api.export import generate
from mcugen.data import Table
from mcugen.data.columns import model_columns
from mcugen.emit.header import Header
from mcugen.errors import McugenError, MissingToolError
from mcugen.model import Model
from mcugen.spec.budget import below_scatter
from mcugen.spec.options import ExportOptions
from mcugen.training.result import Trial
from mcugen.verification.examine import weigh
from mcugen.verification.options import VerifyOptions
from mcugen.verification.result import Cost, Verification


@dataclass(frozen=True)
class Weighed:
    header: Header
    result: Verification  # of its costs alone

    @property
    def costs(self) -> list[Cost]:
        return [run.cost for run in self.result.runs if run.cost]

    @property
    def flash(self) -> float:
        """The most on any chip, which is infinite where one has no room."""
        return max((run.cost.flash if run.cost else math.inf for run in self.result.runs), default=0)

    @property
    def too_large(self) -> bool:
        """For --max-flash, or for a named part."""
        over = any(check.failure and check.of_flash for check in self.result.checks)
        return over or self.flash == math.inf


@dataclass(frozen=True)
class Budget:
    """A kind of header, the limits on it, and the rows that it is timed on."""

    exporting: ExportOptions
    limits: VerifyOptions
    tables: Sequence[Table]

    @property
    def binding(self) -> bool:
        return self.limits.max_flash is not None or self.limits.max_cycles is not None

    def header(self, model: Model) -> Header:
        """A curve or a formula spends --max-error. For any other model it is only checked."""
        return generate(
            model, self.exporting if model.is_reference else replace(self.exporting, max_error=None)
        )

    def weighed(self, model: Model) -> Weighed:
        """The header as asked for; or the compact form, where that is smaller and the other too large."""
        asked = self._weighed(model)
        if not asked.too_large or self.exporting.optimize == "size":
            return asked
        try:
            compact = replace(self, exporting=replace(self.exporting, optimize="size"))._weighed(model)
        except McugenError:
            return asked
        return compact if compact.flash < asked.flash else asked

    def costs_of(self, model: Model, trial: Trial) -> Trial:
        """For `--model auto`: a candidate's trial, with what its header costs."""
        try:
            weighed = self.weighed(model)
        except MissingToolError:
            raise
        except McugenError as error:
            return replace(trial, dropped="has no header", reason=str(error))
        trial = replace(trial, compact=weighed.header.design.options.optimize == "size")
        if slowest := max(weighed.costs, key=lambda cost: cost.worst, default=None):
            flash = max(cost.flash for cost in weighed.costs)
            trial = replace(trial, flash=flash, time=slowest.worst, unit=slowest.unit)
        missed = next((check.name for check in weighed.result.checks if check.failure), None)
        return replace(trial, over_budget=bool(missed), dropped=missed and f"exceeds the {missed}")

    def _weighed(self, model: Model) -> Weighed:
        header = self.header(model)
        try:
            return Weighed(
                header, weigh(header.contract, model, header.whole.encode(), self.tables, self.limits)
            )
        except MissingToolError:
            if self.binding:
                raise
            # Only the figures are lost. Verifying will say what is missing.
            return Weighed(header, Verification(""))


def require_within(model: Model, table: Table, most: float) -> None:
    """Refuse a --max-error that a curve itself misses, and name the rows that are furthest off."""
    for k, output in enumerate(model.outputs):
        if most <= (output.worst or 0):
            values = model_columns(model, table, targets=True)
            errors = np.nan_to_num(abs(model.scores(values[:, 0])[:, k] - values[:, 1 + k]))
            rows = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors >= most)]
            raise below_scatter(output, most, f" Beyond it: {table.places(rows)}.")
