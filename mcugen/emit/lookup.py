"""A Table as a C function."""

from mcugen.emit import halves, lines
from mcugen.emit.code import CFunction, Constants, Let, Scope, Set, Statement, let
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import INT16, UINT16, UNSIGNED, Range, bits, cover, local_type, shifted, stored_type
from mcugen.ir.operations import LookupTable, zone_starts
from mcugen.targets.value import Value, constant


def lookup(
    name: str, table: LookupTable, horner: tuple[Range, ...], c: Primitives, for_speed: bool
) -> CFunction:
    """`horner` holds the proven ranges of Horner's h, in rising degree."""
    operand, body = Value("n", (table.first, table.last)), list[Statement]()
    place = let(body, "place", c.offset(operand, -table.first)) if table.first else operand
    if not any(table.widths):
        stored = c.table(
            f"{name}_values", [row[0] for row in table.coefficients], "the curve at each reading"
        )
        h = Value(c.entry(stored, place.code), horner[0], stored.type)
        note = "A curve, with an entry for each reading."
    else:
        h = _interpolated(name, table, horner, place, body, c, for_speed)
        shape = ("straight lines", "quadratics", "cubics")[table.degree - 1]
        note = f"A curve, as {shape} on {len(table.knots)} segments."
    returns = local_type(shifted(horner[0], table.shift))
    full_name, result = f"{c.prefix}_{c.table_prefix}{name}", c.shift(h, table.shift).to(returns)
    return CFunction(note, returns, full_name, f"{operand.type} n", body, result)


def _interpolated(
    name: str,
    table: LookupTable,
    horner: tuple[Range, ...],
    place: Value,
    body: list[Statement],
    c: Primitives,
    for_speed: bool,
) -> Value:
    """In one step of the targets' own where they have one, and otherwise by Horner's rule."""
    width, by_shifts = max(table.widths), for_speed and lines.shifts_zones(table, c)
    line, pairs, segments = None, None, len(table.knots)
    if table.degree == 1:
        line = lines.tuned_line(table, stored_type(cover(table.ends)), horner[1], c, may_pair=by_shifts)
    if line and line.paired:
        pairs = _pairs(name, table, c)
        segments = len(pairs.literals) // 2  # the zones' entries take the first numbers

    if by_shifts:
        zones = pairs or c.table(
            f"{name}_zones", lines.zone_entries(table), _of_zones(table), INT16, aligned=True
        )
        position = let(body, "position", lines.stretched(zones.name, place, width, segments, c))
        let(body, "segment", c.shift(position, width))
        t = _way_through(table, position, width, body, c)
    else:
        t = place_in_segment(name, table, place, body, c)
    if line:
        values = pairs or _ends(name, table, c)
        return let(body, "h0", lines.interpolated(line, values.name, t, horner[0], c))
    return (_line if table.degree == 1 else _polynomial)(name, table, horner, t, body, c)


def _of_zones(table: LookupTable) -> str:
    return f"for each zone of {1 << max(table.widths)} readings, a shift and a number of segments to add"


def _pairs(name: str, table: LookupTable, c: Primitives) -> Constants:
    """One table holds the zones too, which saves loading a second address."""
    zones = lines.zone_entries(table, before_segments=True)
    entries = zones + [number for row in table.coefficients for number in row]
    note = f"{_of_zones(table)}.\n * Then, from entry {len(zones)} on, each segment's start and rise"
    return c.table(f"{name}_lines", entries, note, INT16, aligned=True)


def place_in_segment(
    name: str, table: LookupTable, place: Value, body: list[Statement], c: Primitives
) -> Value:
    """Declares `segment`, and gives t."""
    count, width = len(table.knots), max(table.widths)
    if min(table.widths) == width:
        if c.bytewise and width < table.fraction == 8 and 1 < count <= 256:  # one shift gives both bytes
            place, width = let(body, "scaled", c.shift(place, width - 8)), 8
        let(body, "segment", c.shift(place, width) if count > 1 else constant(0))
    elif zones := zone_starts(table.knots, table.widths):
        place = _find_by_zone(name, table, zones, place, body, c)
    else:
        place = _search(name, table, place, body, c)
    return _way_through(table, place, width, body, c)


def _way_through(
    table: LookupTable, position: Value, width: int, body: list[Statement], c: Primitives
) -> Value:
    note = f"in the segment, times 2^{table.fraction}"
    return let(body, "t", c.shift(position, width - table.fraction, keep=table.fraction), note)


def _ends(name: str, table: LookupTable, c: Primitives) -> Constants:
    return c.table(f"{name}_values", table.ends, "the curve at each segment's ends")


def _line(
    name: str, table: LookupTable, horner: tuple[Range, ...], t: Value, body: list[Statement], c: Primitives
) -> Value:
    stored = _ends(name, table, c)
    body.append(Let(f"const {stored.type} *", "entry", f"&{stored.name}[segment]"))
    entry = Value(c.next(stored.type, "&entry"), cover(table.ends), stored.type)
    start = let(body, "start", entry)
    if c.bytewise and stored.type.bits == 32 and bits(*horner[1]) <= 16:
        name = c.helper(
            "low_half", f"low_half_{stored.type.word}", type=stored.type, next=c.next(UINT16, "&half")
        )
        body.append(Let("const unsigned", "end", f"{name}(entry)", "all that the rise needs of it"))
        end = Value("end", entry.range, UNSIGNED)
    else:
        end = let(body, "end", entry)
    return horner_steps([start, c.add(end, start, horner[1], "-")], table.fraction, horner, t, body, c)


def _polynomial(
    name: str, table: LookupTable, horner: tuple[Range, ...], t: Value, body: list[Statement], c: Primitives
) -> Value:
    coefficients = []
    for k, column in enumerate(zip(*table.coefficients, strict=True)):
        stored = c.table(f"{name}_c{k}", column, f"each segment's coefficient of t^{k}")
        coefficients.append(Value(c.entry(stored, "segment"), cover(column)))
    return horner_steps(coefficients, table.fraction, horner, t, body, c)


def horner_steps(
    coefficients: list[Value],
    fraction: int,
    horner: tuple[Range, ...],
    t: Value,
    body: list[Statement],
    c: Primitives,
) -> Value:
    h = coefficients[-1]
    for k in reversed(range(len(coefficients) - 1)):
        h = let(body, f"h{k + 1}", h)
        if c.bytewise and fraction == 8:  # the product's lowest byte is never formed
            declaration, total = c.begin(f"sum{k + 1}", horner[k], coefficients[k])
            body += [declaration, c.multiply_add(total, h, t, left_shift=-8)]
            h = c.narrow(total)
        else:
            reach = cover([0, *(end << fraction for end in h.range)])
            name = f"rise{k + 1}"
            declaration, total = halves.begin(c, name, reach, 0, [(h, t, 0)]) or c.begin(
                name, reach, constant(0)
            )
            body += [declaration, c.multiply_add(total, h, t)]
            h = c.add(coefficients[k], c.narrow(total, fraction), horner[k])
    return h


def _find_by_zone(
    name: str, table: LookupTable, zones: list[int], place: Value, body: list[Statement], c: Primitives
) -> Value:
    """Declare `segment`. The result's low bits are the place in it, as if it were of the greatest length.

    The top bits of a place choose a zone. The rest, times the zone's number of segments, has the segment
    in its own top bits.
    """
    width, most = max(table.widths), 1 << max(table.widths) - min(table.widths)
    starts = c.table(f"{name}_zones", zones, f"the first segment of each zone of {1 << width} readings")
    zone = let(body, "zone", c.shift(place, width))
    body.append(Let(f"const {starts.type} *", "starts", f"&{starts.name}[{zone.code}]"))
    entry = Value(c.next(starts.type, "&starts"), cover(zones), starts.type)
    first, following = let(body, "first", entry), let(body, "following", entry)
    count = let(body, "count", c.add(following, first, (1, most), "-"), "of equal segments in the zone")
    in_zone = let(body, "in_zone", c.shift(place, 0, keep=width))
    declaration, total = c.begin("stretched", (0, (most << width) - 1), constant(0))
    body += [declaration, c.multiply_add(total, in_zone, count)]
    let(body, "segment", c.add(first, c.narrow(total, width), (0, len(table.knots) - 1)))
    return let(body, "within", c.narrow(total, keep=width))


def _search(name: str, table: LookupTable, place: Value, body: list[Statement], c: Primitives) -> Value:
    """The same by a binary search, for segments of any lengths."""
    count, width = len(table.knots), max(table.widths)
    knots = c.table(f"{name}_knots", table.knots, "where each segment starts")
    shifts = c.table(f"{name}_shifts", [width - each for each in table.widths], "how much shorter it is")
    index, half = local_type((0, 2 * count)), 1 << (count - 1).bit_length() - 1
    probe = f"({index})(segment + half)"
    found = f"{probe} < {count}u && {c.entry(knots, 'segment + half')} <= {place.code}"
    search = [Scope("if", found, [Set("segment", probe)])]
    body.append(Let(index, "segment", "0"))
    body.append(Scope("for", f"{index} half = {half}u; half > 0u; half = ({index})(half >> 1)", search))
    stretched = Value("", (0, (1 << width) - 1))
    within = (
        f"({stretched.modular})({place.code} - {c.entry(knots, 'segment')}) << {c.entry(shifts, 'segment')}"
    )
    return let(body, "within", c.narrow(Value(within, stretched.range)))
