"""`--max-error` as a budget: what a model's own error leaves of it is the header's to spend."""

from fractions import Fraction

from mcugen.errors import McugenError
from mcugen.model import Model, Output
from mcugen.spec.options import ExportOptions
from mcugen.support.amounts import per_output
from mcugen.support.decimals import roughly, round_up

_ROOM_TO_ROUND = 1.05  # times a curve's worst error: the least budget that leaves a header enough


def given_tolerances(model: Model, options: ExportOptions) -> list[Fraction | None]:
    """For each output, the lesser of --tolerance and what is left of --max-error."""
    given, most = per_output("--tolerance", options.tolerance, model.output_names), options.max_error
    if most is None:
        return given
    if not most:
        raise McugenError("--max-error must be more than zero, since every header rounds.")
    for k, output in enumerate(model.outputs):
        if (left := Fraction(most - own_error(output))) <= 0:
            raise below_scatter(output, most)
        given[k] = min(given[k] or left, left)
    return given


def own_error(output: Output) -> float:
    """The worst over all the rows that the budget is held to, which include those of --test."""
    return max(output.worst or 0, output.test_worst or 0)


def below_scatter(output: Output, most: float, rows: str = "") -> McugenError:
    worst = own_error(output)
    return McugenError(
        f"--max-error {most:g} is below the data's own scatter: {output.name} is up to {roughly(worst, 4)} "
        f"from the curve.{rows} The best within reach is --max-error {round_up(worst * _ROOM_TO_ROUND):g}."
    )
