"""A Table as a C function."""

from mcugen.emit.code import CFunction, Let, Scope, Set, Statement, let
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import Range, cover, local_type, shifted
from mcugen.ir.operations import LookupTable, zone_starts
from mcugen.targets.value import Value, constant


def lookup(name: str, table: LookupTable, horner: tuple[Range, ...], c: Primitives) -> CFunction:
    """`horner` holds the proven ranges of Horner's h, in rising degree."""
    operand, body = Value("n", (table.first, table.last)), list[Statement]()
    node_id = let(body, "place", c.offset(operand, -table.first)) if table.first else operand
    if not any(table.widths):
        stored = c.table(
            f"{name}_values", [row[0] for row in table.coefficients], "the curve at each reading"
        )
        h = Value(c.entry(stored, node_id.code), horner[0], stored.type)
        note = "A curve, with an entry for each reading."
    else:
        h = _interpolated(name, table, horner, node_id, body, c)
        shape = ("straight lines", "quadratics", "cubics")[table.degree - 1]
        note = f"A curve, as {shape} on {len(table.knots)} segments."
    returns = local_type(shifted(horner[0], table.shift))
    full_name, result = f"{c.prefix}_{c.table_prefix}{name}", c.shift(h, table.shift).to(returns)
    return CFunction(note, returns, full_name, f"{operand.type} n", body, result)


def _interpolated(
    name: str,
    table: LookupTable,
    horner: tuple[Range, ...],
    node_id: Value,
    body: list[Statement],
    c: Primitives,
) -> Value:
    t = place_in_segment(name, table, node_id, body, c)
    return (_line if table.degree == 1 else _polynomial)(name, table, horner, t, body, c)


def place_in_segment(
    name: str, table: LookupTable, node_id: Value, body: list[Statement], c: Primitives
) -> Value:
    """Declares `segment`, and gives t."""
    count, width = len(table.knots), max(table.widths)
    if min(table.widths) == width:
        if c.bytewise and width < table.fraction == 8 and 1 < count <= 256:  # one shift gives both bytes
            node_id, width = let(body, "scaled", c.shift(node_id, width - 8)), 8
        let(body, "segment", c.shift(node_id, width) if count > 1 else constant(0))
    elif zones := zone_starts(table.knots, table.widths):
        node_id = _find_by_zone(name, table, zones, node_id, body, c)
    else:
        node_id = _search(name, table, node_id, body, c)
    note = f"in the segment, times 2^{table.fraction}"
    return let(body, "t", c.shift(node_id, width - table.fraction, keep=table.fraction), note)


def _line(
    name: str, table: LookupTable, horner: tuple[Range, ...], t: Value, body: list[Statement], c: Primitives
) -> Value:
    ends = table.ends
    stored = c.table(f"{name}_values", ends, "the curve at each segment's ends")
    if line := c.interpolate(stored, "segment", t, horner[1], horner[0]):
        return let(body, "h0", line)
    body.append(Let(f"const {stored.type} *", "entry", f"&{stored.name}[segment]"))
    entry = Value(c.next(stored.type, "&entry"), cover(ends), stored.type)
    start, end = let(body, "start", entry), let(body, "end", entry)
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
            declaration, total = c.begin(f"rise{k + 1}", reach, constant(0))
            body += [declaration, c.multiply_add(total, h, t)]
            h = c.add(coefficients[k], c.narrow(total, fraction), horner[k])
    return h


def _find_by_zone(
    name: str, table: LookupTable, zones: list[int], node_id: Value, body: list[Statement], c: Primitives
) -> Value:
    """Declare `segment`. The result's low bits are the place in it, as if it were of the greatest length.

    The top bits of a place choose a zone. The rest, times the zone's number of segments, has the segment
    in its own top bits.
    """
    width, most = max(table.widths), 1 << max(table.widths) - min(table.widths)
    starts = c.table(f"{name}_zones", zones, f"the first segment of each zone of {1 << width} readings")
    zone = let(body, "zone", c.shift(node_id, width))
    body.append(Let(f"const {starts.type} *", "starts", f"&{starts.name}[{zone.code}]"))
    entry = Value(c.next(starts.type, "&starts"), cover(zones), starts.type)
    first, following = let(body, "first", entry), let(body, "following", entry)
    count = let(body, "count", c.add(following, first, (1, most), "-"), "of equal segments in the zone")
    in_zone = let(body, "in_zone", c.shift(node_id, 0, keep=width))
    declaration, total = c.begin("stretched", (0, (most << width) - 1), constant(0))
    body += [declaration, c.multiply_add(total, in_zone, count)]
    let(body, "segment", c.add(first, c.narrow(total, width), (0, len(table.knots) - 1)))
    return let(body, "within", c.narrow(total, keep=width))


def _search(name: str, table: LookupTable, node_id: Value, body: list[Statement], c: Primitives) -> Value:
    """The same by a binary search, for segments of any lengths."""
    count, width = len(table.knots), max(table.widths)
    knots = c.table(f"{name}_knots", table.knots, "where each segment starts")
    shifts = c.table(f"{name}_shifts", [width - each for each in table.widths], "how much shorter it is")
    index, half = local_type((0, 2 * count)), 1 << (count - 1).bit_length() - 1
    probe = f"({index})(segment + half)"
    found = f"{probe} < {count}u && {c.entry(knots, 'segment + half')} <= {node_id.code}"
    search = [Scope("if", found, [Set("segment", probe)])]
    body.append(Let(index, "segment", "0"))
    body.append(Scope("for", f"{index} half = {half}u; half > 0u; half = ({index})(half >> 1)", search))
    stretched = Value("", (0, (1 << width) - 1))
    within = (
        f"({stretched.modular})({node_id.code} - {c.entry(knots, 'segment')}) << {c.entry(shifts, 'segment')}"
    )
    return let(body, "within", c.narrow(Value(within, stretched.range)))
