"""The picture of gradient descent: cost against iteration."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcugen.report.drawing import Panel
from mcugen.support.decimals import roughly
from mcugen.training.estimators.descent import DescentRun
from mcugen.training.result import Training

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 1000
_LONG_RUN = 200  # iterations


def cost_panels(training: Training) -> list[Panel]:
    """Nothing for a model that was not found by descent."""
    if not (descent := training.descent):
        return []
    return [cost_panel(descent.runs, descent.best, descent.lowest_cost)]


def cost_panel(
    runs: Sequence[DescentRun], best: DescentRun | None = None, exact: float | None = None
) -> Panel:
    """One rate is on linear axes, for the textbook's elbow. Several need logarithmic ones."""

    def paint(axes: "Axes") -> None:
        for run in runs:
            steps = np.unique(np.geomspace(1, len(run.costs), _POINTS).round().astype(int)) - 1
            kept, diverged = run is best, run.ending == "diverged"
            remark = " (diverges)" if diverged else " (kept)" if kept and len(runs) > 1 else ""
            line, width = ":" if diverged and best else "-", 2.2 if kept else 1.3
            axes.plot(
                steps, run.costs[steps], line, linewidth=width, label=f"alpha {roughly(run.alpha, 4)}{remark}"
            )
        if exact is not None:
            axes.axhline(exact, color="grey", linestyle="--", linewidth=1, label="exact solver")
        if len(runs) > 1:
            _logarithmic(axes, runs, best, exact)
        else:
            axes.set_ylim(bottom=0)
        axes.set(title="Gradient descent", xlabel="iteration", ylabel="cost J")
        axes.set_xlim(left=0)
        axes.legend(loc="upper right" if best else "upper left")

    return paint


def _logarithmic(
    axes: "Axes", runs: Sequence[DescentRun], best: DescentRun | None, exact: float | None
) -> None:
    if max(run.iterations for run in runs) > _LONG_RUN:
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_yscale("log")
    # matplotlib's own labels for a log axis are mathematical text, which is turned off.
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    if best:  # a run that diverges leaves at the top
        start = best.costs[0]
        lowest = max(min(best.costs[-1], np.inf if exact is None else exact), 1e-20 * start)
        axes.set_ylim(lowest / 1.5, 3 * start)
        if start < 5 * lowest:
            axes.yaxis.set_minor_formatter("{x:g}")
