"""From the lists that the user typed to a table's columns, and formulas over them."""

import re
from collections.abc import Sequence

from mcugen import limits
from mcugen.data import Table
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.formula import Column, Formula, Number
from mcugen.model.inverse import inverse
from mcugen.support.names import BACKTICKED, pick

_OPENS_A_FORMULA = re.compile(rf"\(|[0-9.]+ *[-+*/^]|(?:{'|'.join(formula.FUNCTIONS)}|ln|log10|log2) *\(")


def split(text: str, names: Sequence[str]) -> list[str]:
    """Cut a list at the commas outside brackets, backticks and the names of columns."""
    with_commas = sorted((name for name in names if "," in name), key=len, reverse=True)
    plain = set(names)
    pieces = text.split(",")
    items = []
    start = 0
    while start < len(pieces):
        end = start + 1
        for name in with_commas:
            if ",".join(pieces[start : start + name.count(",") + 1]).strip() == name:
                end = start + name.count(",") + 1
                break
        item = ",".join(pieces[start:end])
        while end < len(pieces) and item.strip() not in plain and _is_open(item):
            limits.check(len(item), limits.FORMULA_LENGTH, "characters in a formula")
            item, end = f"{item},{pieces[end]}", end + 1
        items.append(item if item in plain else item.strip())
        start = end
    return [item for item in items if item]


def _is_open(text: str) -> bool:
    bare = BACKTICKED.sub("", text)
    return "`" in bare or bare.count("(") > bare.count(")")


def _items(table: Table, lists: Sequence[str]) -> list[str]:
    return [item for text in lists for item in split(text, table.names)]


def find_columns(table: Table, lists: Sequence[str]) -> list[str]:
    """The columns that some comma lists give, by name or position."""
    return list(dict.fromkeys(map(table.find, _items(table, lists))))


def find_targets(table: Table, lists: Sequence[str]) -> tuple[list[str], tuple[Formula | None, ...]]:
    """The targets' columns, and each one's transform if it has one."""
    targets: dict[str, Formula | None] = {}
    for item in _items(table, lists):
        form = _transform(table, item)
        name = formula.columns(inverse(form))[0] if form else table.find(item)
        if form and targets.get(name) not in (None, form):
            raise McugenError(f"--target has {name} in two forms. Train one model for each.")
        targets[name] = form or targets.get(name)
    return list(targets), tuple(targets.values())


def _transform(table: Table, text: str) -> Formula | None:
    """A column's name comes first, even if it could be read as a formula, as `CO(GT)` or `t-ref` can."""
    if pick(text, table.names):
        return None
    try:
        form = formula.parse(text, table.find)
    except McugenError:
        if _OPENS_A_FORMULA.match(text):
            raise
        return None  # more likely a name that was mistyped
    return None if isinstance(form, Column | Number) else form


def find_features(
    table: Table, lists: Sequence[str], targets: Sequence[str], ignored: Sequence[str]
) -> tuple[Formula, ...]:
    """The features asked for; by default, every numeric column that is neither a target nor ignored."""
    if not lists:
        unused = {*targets, *ignored, *table.left_out}
        if columns := tuple(Column(name) for name in table.names if name not in unused):
            return columns
        reasons = "".join(f" {name} is left out: {why}." for name, why in list(table.left_out.items())[:10])
        raise McugenError(f"No column is left to predict {', '.join(targets)} from.{reasons}")
    items = _items(table, lists)
    if not items:
        raise McugenError('--features is empty. Give columns or formulas, such as "a,log(b)", or auto.')
    limits.check(len(items), limits.TERMS, "features")
    features = tuple(dict.fromkeys(_feature(table, item) for item in items))
    for name in (name for feature in features for name in formula.columns(feature)):
        if name in targets:
            raise McugenError(
                f"{name} is the target, so --features cannot read it: the chip will not have it."
            )
        if name in ignored:
            raise McugenError(f"{name} is in both --features and --ignore.")
    return features


def _feature(table: Table, text: str) -> Formula:
    if text in table.names or text.isdecimal():
        return Column(table.find(text))
    feature = formula.parse(text, table.find)
    if not formula.columns(feature):
        raise McugenError(f"The feature {text!r} reads no column. Inside a formula, numbers are constants.")
    return feature
