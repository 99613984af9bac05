"""A loop's way to read any input: one table has a row for each, and a column for whatever differs."""

from collections.abc import Sequence

from mcugen.emit.code import Let, Statement
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import INT16, INT32, UINT32, UNSIGNED, CType, cover, local_type, stored_type
from mcugen.ir.operations import Clamp
from mcugen.spec.fields import IntegerField
from mcugen.support import ctext
from mcugen.targets.value import Value

_MOST_BYTES = 8  # that a field and its padding take


def read_any(
    c: Primitives, fields: Sequence[IntegerField], clamps: Sequence[Clamp], result: CType, flag: str = "ok"
) -> tuple[list[Statement], str]:
    """What must come before a loop over the inputs, and the value of input i in it."""
    types = sorted({field.type for field in fields})
    columns = _columns(fields, clamps, types)
    if from_low := columns.get("origin") == columns["low"]:
        del columns["origin"]

    narrow = result.bits <= 16 and all(map(_works_in_16_bits, clamps))
    u = Value("u", (INT16 if narrow else INT32).range)
    wide = local_type(cover(end for each in types for end in each.range))
    distance = Value("", wide.range).modular if c.bytewise or wide.bits > 16 else UINT32  # from the low end
    kinds = {"low": wide, "span": distance, "origin": u.modular, "zero": u.modular}
    kinds |= dict.fromkeys(
        ("up", "down"), local_type((0, 31))
    )  # SDCC 4.2 overwrites a wider count as it shifts

    varying: dict[str, Sequence[int | str]] = {n: each for n, each in columns.items() if len(set(each)) > 1}
    varying = varying or {"span": columns["span"]}
    numbers = [number for name in varying for number in columns[name]]
    if len(types) > 1:
        varying = {"offset": [f"offsetof({c.input_type}, {field.member})" for field in fields], **varying}
        numbers.append(_MOST_BYTES * len(fields))
    stored = stored_type(cover(numbers))
    entries = [entry for row in zip(*varying.values(), strict=True) for entry in row]
    table = c.table("inputs", entries, f"for each input: {', '.join(varying)}", stored)

    def declared(name: str) -> tuple[CType, str]:
        c_type = kinds.get(name, UNSIGNED)
        if name in varying:
            return c_type, Value(c.next(stored, "entry"), stored.range, stored).to(c_type)
        return c_type, f"({c_type}){ctext.integer(columns[name][0])}"

    helper = c.helper(
        "input",
        "input",
        type=result,
        stored=stored,
        wide=wide,
        distance=distance,
        from_low=from_low,
        modular=u.modular,
        types=types,
        columns={name: declared(name) for name in (*varying, *columns)},
        result=c.from_modular(u).to(result),
    )
    return [Let(f"const {stored} *", "entry", table.name)], f"{helper}(x, i, &entry, {flag})"


def _works_in_16_bits(clamp: Clamp) -> bool:
    return clamp.high - clamp.low < 2**16 and clamp.shift < 16


def _row(clamp: Clamp) -> dict[str, int]:
    """The value is ((held - origin) << up >> down) - zero. Where it can, the origin takes over the zero."""
    up, down = max(-clamp.shift, 0), max(clamp.shift, 0)
    moved = 0 if down else clamp.zero >> up
    ends = {"low": clamp.low, "span": clamp.high - clamp.low}
    return ends | {"origin": clamp.low + moved, "up": up, "down": down, "zero": clamp.zero - (moved << up)}


def _columns(
    fields: Sequence[IntegerField], clamps: Sequence[Clamp], types: list[CType]
) -> dict[str, list[int]]:
    """What the loop must know of each input, without the columns of zeros."""
    rows = [
        {"type": types.index(field.type), **_row(clamp)} for field, clamp in zip(fields, clamps, strict=True)
    ]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {name: column for name, column in columns.items() if any(column) or name in ("low", "span")}
