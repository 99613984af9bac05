"""What templates/trims.j2 needs of each output, to solve for its zero and its span."""

import math
from dataclasses import dataclass
from fractions import Fraction

from mcugen.emit.code import stored_name
from mcugen.ir.graph import Stored, Sum
from mcugen.ir.integers import local_type
from mcugen.ir.operations import Accumulate
from mcugen.model.calibration import Calibration, Parameter
from mcugen.spec.design import Design, FixedDesign
from mcugen.spec.fields import Field, IntegerField
from mcugen.support import ctext

_SHORTEST_LEVER = 100  # a span point is at least the target's span over this from the zero
_MOST_COUNTS = 2**31 - 2**10  # in an answer. Converted from float32, it still fits an int32_t
_MOST_SHIFT = 2**30 - 1
_FINEST_SEARCH = 64  # parts of the reach, or of the room between the clamps if that is less
_PARTS_OF_A_STEP = 16


@dataclass(frozen=True)
class Trimmed:
    """One output. Its values are C literals, and "counts" are those of its trim."""

    field: Field
    intercept: str  # the member of the cal that is added to its answer
    low: str  # the answers that can be turned into counts
    high: str
    floor: str  # at these an answer is saturated
    ceiling: str
    scale: str  # counts for each step, times 2^shift; or in float, for each real unit
    offset: str  # the counts of `low`; or in float, the answer that has none
    lever: int  # counts: the least from the zero to a span point
    reach: int  # how far the intercept may be moved to find an answer that is not saturated
    narrowest: int  # and how closely that is searched
    unit: str  # what one unit of that move is worth: counts times 2^unit_shift, or in float, real units
    # The rest is for a fixed header.
    shift: int = 0
    unit_shift: int = 0
    intercept_type: str = ""
    intercept_range: tuple[int, int] = (0, 0)
    half: int = 0  # counts: half of a step
    coarsest: int = 0  # moves of the intercept that place an answer within its step, from a half downward
    finest: int = 1
    centre: int = 0  # counts: what those moves add up to, for an answer in the middle of its step


def trimmed(design: Design, calibration: Calibration, k: int) -> Trimmed:
    field, output = design.outputs[k], design.model.outputs[k]
    zero, pivot, _ = (calibration.parameters[index] for index in calibration.trim_indices(k))
    lever = max(int((output.max - output.min) / pivot.step / _SHORTEST_LEVER), 1)
    reach = 2 * (zero.high + pivot.high)
    ends = [pivot.origin + sign * _MOST_COUNTS * pivot.step for sign in (-1, 1)]
    clamp = design.contract.clamps.get(output.name, ends)
    floor, ceiling = max(clamp[0], ends[0]), min(clamp[1], ends[1])
    if isinstance(design, FixedDesign):
        return _in_steps(design, k, pivot, (floor, ceiling), lever, reach)
    low, high = ctext.single(floor), ctext.single(ceiling)
    return Trimmed(
        field=field,
        intercept=stored_name(design.program, intercept_of(design, k)),
        low=low,
        high=high,
        floor=low,
        ceiling=high,
        scale=ctext.single(1 / pivot.step),
        offset=ctext.single(pivot.origin),
        lever=lever,
        reach=min(reach, _MOST_SHIFT),
        narrowest=_narrowest(min(reach, _MOST_SHIFT), (ceiling - floor) / pivot.step),
        unit=ctext.single(pivot.step),
    )


def _narrowest(reach: int, room: Fraction) -> int:
    return max(min(reach, int(room)) // _FINEST_SEARCH, 2)


def intercept_of(design: Design, k: int) -> int:
    """The node of the one stored coefficient that an output's last sum adds as it is."""
    graph = design.obligation.graph
    total = graph.nodes[graph.outputs[k]]
    assert isinstance(total, Sum)
    return next(t.left for t in total.terms if t.right is None and isinstance(graph.nodes[t.left], Stored))


def _in_steps(
    design: FixedDesign, k: int, pivot: Parameter, free: tuple[Fraction, Fraction], lever: int, reach: int
) -> Trimmed:
    field: IntegerField = design.outputs[k]
    least, most = field.counts
    low, high = max(math.floor(free[0] / field.step), least), min(math.ceil(free[1] / field.step), most)
    # The last sum may count in a multiple of the field's step, and its own limits are where it saturates.
    total = design.program.nodes[design.program.outputs[k]]
    assert isinstance(total, Accumulate)
    form = total.format
    floor = low if total.low is None else max(int(form.real(total.low) / field.step), low)
    ceiling = high if total.high is None else min(int(form.real(total.high) / field.step), high)
    counts_per_step = field.step / pivot.step
    offset = round((low * field.step - pivot.origin) / pivot.step)
    shift = max(62 - math.ceil(max(high - low, 1) * counts_per_step).bit_length(), 0)

    node_id = intercept_of(design, k)
    unit, held = design.program.nodes[node_id].format.scale, design.proof.ranges[node_id]
    unit_shift = min(max(31 - math.ceil(unit / pivot.step).bit_length(), 0), 30)
    furthest = min(math.ceil(reach * pivot.step / unit), held[1] - held[0], _MOST_SHIFT)
    per_step = math.floor(form.scale / unit)
    finest = max(per_step // _PARTS_OF_A_STEP, 1)
    parts = 1 << max(per_step // finest, 1).bit_length() - 1
    return Trimmed(
        field=field,
        intercept=stored_name(design.program, node_id),
        low=f"({low}LL)" if -(2**63) < low < 0 else f"{low % 2**64}ULL",
        high=f"{max(high - low, 0)}ULL",
        floor=ctext.integer(floor) + field.type.suffix,
        ceiling=ctext.integer(ceiling) + field.type.suffix,
        scale=f"{round(counts_per_step * 2**shift)}ULL",
        offset=ctext.operand(f"{offset}LL"),
        lever=lever,
        reach=furthest,
        narrowest=_narrowest(furthest, (ceiling - floor) * field.step / unit),
        unit=f"{round(unit / pivot.step * 2**unit_shift)}LL",
        shift=shift,
        unit_shift=unit_shift,
        intercept_type=str(local_type(held)),
        intercept_range=held,
        half=min(int(form.scale / pivot.step / 2), _MOST_SHIFT),
        coarsest=min(finest * parts // 2, _MOST_SHIFT // 2),
        finest=min(finest, _MOST_SHIFT // 2),
        centre=min(round(finest * (parts - 1) * unit / pivot.step / 2), _MOST_SHIFT),
    )
