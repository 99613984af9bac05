"""The two steps of a lookup on a 32-bit core: from a place to its position, and the straight line there.

A position is the segment times 2^width, plus the way through that segment, where 2^width is the longest
segment. Where all segments are that long, a place is its own position.
"""

from dataclasses import replace

from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import INT16, INT32, UINT16, UINT32, CType, Range, full_range, shifted, within
from mcugen.ir.operations import MOST_IN_ZONE, LookupTable, zone_starts
from mcugen.targets.primitives import Interpolate, Stretch
from mcugen.targets.value import Value


def shifts_zones(table: LookupTable, c: Primitives) -> bool:
    """Whether Stretch can serve an uneven table, and the targets gain by it."""
    starts, width = zone_starts(table.knots, table.widths), max(table.widths)
    if not starts or min(table.widths) == width or not all(target.shifts_zones for target in c.targets):
        return False
    numbered = len(starts) + len(table.knots)  # at most, where the zones' entries come first
    return max(numbered, len(starts) * MOST_IN_ZONE) <= INT16.range[1] and numbered << width <= 2**32


def zone_entries(table: LookupTable, before_segments: bool = False) -> list[int]:
    """Stretch's entries. If the segments' pairs follow them in one table, those are numbered on from them."""
    starts, width = (zone_starts(table.knots, table.widths) or [])[:-1], max(table.widths)
    first, entries = len(starts) if before_segments else 0, []
    for zone, segment in enumerate(starts):
        shift = width - table.widths[segment]
        entries += [shift, first + segment - (zone << shift)]
    return entries


def stretched(zones: str, place: Value, width: int, segments: int, c: Primitives) -> Value:
    details = {"width": width, "next": c.next(INT16, "&entry"), "tuned": c.tuned(Stretch(width))}
    name = c.helper(Stretch.kind, f"position_by{width}", **details)
    return Value(f"{name}({zones}, {place.to(UINT32)})", (0, (segments << width) - 1), UINT32)


def tuned_line(
    table: LookupTable, entry: CType, rises: Range, c: Primitives, may_pair: bool = False
) -> Interpolate | None:
    """The table's straight line as one step, where every target has its own."""
    line = Interpolate(entry, table.fraction)
    suits = (
        entry in (INT16, UINT16, INT32)
        and 0 < line.fraction < 32
        and within(rises, full_range(entry.bits, signed=True))
        and within(shifted(rises, -line.fraction), INT32.range)
    )
    if not suits or c.portable or not all(target.tune(line) for target in c.targets):
        return None
    short = all(len(table.knots) <= target.paired_lines for target in c.targets)
    return replace(line, paired=may_pair and short and entry == INT16)


def interpolated(
    line: Interpolate, table: str, t: Value, result: Range, c: Primitives, in_ram: bool = False
) -> Value:
    """On the segment in the variable `segment`."""
    product = Value("(rise * (int32_t)t)", INT32.range, INT32)
    name = c.helper(
        Interpolate.kind,
        f"line_{line.type.word}{'_in_ram' * in_ram}_by{line.fraction}",
        entry=line.type,
        fraction=line.fraction,
        paired=line.paired,
        in_ram=in_ram,
        next=None if in_ram else c.next(line.type, "&entry"),
        risen=c.floor_shift(product, line.fraction).code,
        tuned=c.tuned(line),
    )
    return Value(f"{name}({table}, segment, {t.to(UINT32)})", result, INT32)
