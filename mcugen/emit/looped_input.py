"""A loop's way to read any input: one table has a row for each, and a column for whatever differs."""

from collections.abc import Sequence

from mcugen.emit.code import Let, Statement
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import INT16, INT32, UNSIGNED, CType, cover, local_type, stored_type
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
    columns, aliases = _columns(fields, clamps, types)

    narrow = result.bits <= 16 and all(
        not (clamp.high - clamp.low) >> 16 and clamp.shift < 16 for clamp in clamps
    )
    u = Value("u", (INT16 if narrow else INT32).range)
    wide = local_type(cover(end for each in types for end in each.range))
    kinds = {"low": wide, "high": wide, "origin": u.modular, "zero": u.modular}

    varying: dict[str, Sequence[int | str]] = {n: each for n, each in columns.items() if len(set(each)) > 1}
    varying = varying or {"high": columns["high"]}
    numbers = [number for name in varying for number in columns[name]]
    if len(types) > 1:
        varying = {"offset": [f"offsetof({c.prefix}_input_t, {field.member})" for field in fields], **varying}
        numbers.append(_MOST_BYTES * len(fields))
    stored = stored_type(cover(numbers))
    entries = [entry for row in zip(*varying.values(), strict=True) for entry in row]
    table = c.table("inputs", entries, f"for each input: {', '.join(varying)}", stored)

    def declared(name: str) -> tuple[CType, str]:
        c_type = kinds.get(name, UNSIGNED)
        if name in varying:
            return c_type, Value(c.next(stored, "entry"), stored.range, stored).to(c_type)
        return c_type, f"({c_type}){aliases.get(name) or ctext.integer(columns[name][0])}"

    helper = c.helper(
        "input",
        "input",
        type=result,
        stored=stored,
        wide=wide,
        modular=u.modular,
        types=types,
        columns={name: declared(name) for name in (*varying, *columns, *aliases)},
        result=c.from_modular(u).to(result),
    )
    return [Let(f"const {stored} *", "entry", table.name)], f"{helper}(x, i, &entry, {flag})"


def _row(clamp: Clamp) -> dict[str, int]:
    """The value is ((held - origin) << up >> down) - zero. Where it can, the origin takes over the zero."""
    up, down = max(-clamp.shift, 0), max(clamp.shift, 0)
    moved = 0 if down else clamp.zero >> up
    ends = {"low": clamp.low, "high": clamp.high}
    return ends | {"origin": clamp.low + moved, "up": up, "down": down, "zero": clamp.zero - (moved << up)}


def _columns(
    fields: Sequence[IntegerField], clamps: Sequence[Clamp], types: list[CType]
) -> tuple[dict[str, list[int]], dict[str, str]]:
    """What the loop must know of each input, without the columns of zeros; and those that repeat another."""
    rows = [
        {"type": types.index(field.type), **_row(clamp)} for field, clamp in zip(fields, clamps, strict=True)
    ]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    columns = {name: column for name, column in columns.items() if any(column) or name in ("low", "high")}
    if columns.get("origin") != columns["low"]:
        return columns, {}
    del columns["origin"]
    return columns, {"origin": "low"}
