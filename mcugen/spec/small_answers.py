"""Default tolerances for a target that was fitted as a logarithm, or with --relative.

Such a model's error is a share of its answer. A header's rounding is the same for every answer, so the
smallest one decides how much of it there may be.
"""

from typing import NamedTuple

from mcugen.model import Output, formula
from mcugen.model.formula import Binary, Call, Column, Number
from mcugen.support.decimals import roughly

_LEAST, _USUAL, _MOST = 0.002, 0.02, 0.05  # as shares of the smallest answer


class Tolerances(NamedTuple):
    wanted: float
    loosest: float


def is_logarithm(output: Output) -> bool:
    match formula.parse(output.form) if output.form else None:
        case Call("log", Column()) | Binary("/" | "*", Call("log", Column()), Number()):
            return True
    return False


def tolerances(output: Output) -> Tolerances | None:
    """None for any other target. An imported logarithm has no measured share."""
    if not (smallest := _smallest(output)) or (output.relative_rmse is None and not is_logarithm(output)):
        return None
    share = _USUAL if output.relative_rmse is None else min(max(output.relative_rmse / 2, _LEAST), _USUAL)
    return Tolerances(smallest * share, smallest * _MOST)


def advice(output: Output, kind: str) -> str:
    keeps = (
        "A float header keeps small answers. Or narrow"
        if kind == "fixed" and is_logarithm(output)
        else "Narrow"
    )
    return (
        f"That is {_MOST:.0%} of its smallest answer, {roughly(_smallest(output))}: the model's error is a "
        f"share of each answer, and more rounding would swamp the small ones. {keeps} the ranges with "
        "--input, or give a --tolerance if the small answers do not matter."
    )


def _smallest(output: Output) -> float:
    """In size. It is zero for a target that crosses zero."""
    return max(output.min, -output.max, 0.0)
