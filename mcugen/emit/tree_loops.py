"""A forest as one loop over tables in flash. ir/tree_tables.py has their layout."""

from collections.abc import Callable, Sequence

from mcugen.emit.code import Let, Scope, Set, Statement, let, repeat
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import cover
from mcugen.ir.tree_tables import PackedTable, tables_of
from mcugen.ir.trees import IntegerForest
from mcugen.targets.value import Value, constant

_MEANINGS = {
    "threshold": "the last key that goes left",
    "input": "its input",
    "left": "how many splits are to its left",
    "number": "what to add",
    "sum": "the sum to add it to",
    "more": "whether the leaf has more",
}


def looped(
    forest: IntegerForest, key_at: Callable[[str], Value], c: Primitives, statements: list[Statement]
) -> list[Value]:
    """Add the loop to the statements, and return the sums. `key_at` gives the key of an input, by index."""
    loop = _Loop(forest, key_at, c)
    statements += loop.statements()
    totals = (c.from_modular(Value(f"leaves[{k}]", loop.total.range)) for k in range(len(forest.starts)))
    return [total.within(reach) for total, reach in zip(totals, forest.ranges, strict=True)]


class _Loop:
    def __init__(self, forest: IntegerForest, key_at: Callable[[str], Value], c: Primitives) -> None:
        self.forest, self.key_at, self.c, self.tables = forest, key_at, c, tables_of(forest)
        self.total = Value("", cover(end for each in forest.ranges for end in each))  # any of the sums
        longest = max(len(column.entries) for column in self.tables.every)
        self.index_type = Value("", (0, longest + len(forest.trees))).modular

    def statements(self) -> list[Statement]:
        starts = (self.c.wrapped(start, self.total, self.total.modular) for start in self.forest.starts)
        size = self.per_tree(self.tables.sizes, "sizes", "each tree's number of splits")
        each_tree: list[Statement] = [
            Let(size.type, "below", size.to(size.type), "the splits of the branch in hand"),
            Let(self.index_type, "split", "root"),
            Let(self.index_type, "leaf", f"root + ({self.index_type})tree", "the branch's first leaf"),
            Set("root", "below", "+="),
            Scope("while", "below > 0u", self.step_down(Value("below", size.range, size.type))),
            *self.add_leaf(),
        ]
        return [
            Let(self.total.modular, f"leaves[{len(self.forest.starts)}]", f"{{{', '.join(starts)}}}"),
            Let(self.index_type, "root", "0u", "the tree's first split"),
            repeat("tree", len(self.forest.trees), each_tree),
        ]

    def step_down(self, below: Value) -> list[Statement]:
        statements: list[Statement] = []
        fields = self.fields(self.tables.splits, "split", statements)
        half = Value("(below >> 1)", below.range)
        count = half if self.tables.full else fields["left"]
        left = let(statements, "left", Value(count.to(below.type), below.range, below.type))
        key = let(statements, "key", self.key_at(fields["input"].code))
        passed = left.to(self.index_type)
        go_right = [Set("split", passed, "+="), Set("leaf", f"{passed} + 1u", "+=")]
        go_left = [Set("below", "left")]
        test = f"key > {fields['threshold'].to(key.type)}"
        if self.tables.full:
            return [*statements, Scope("if", test, go_right), *go_left, Set("split", "1u", "+=")]
        go_right.append(Set("below", f"({below.type})({below.to(self.index_type)} - {passed} - 1u)"))
        return [*statements, Scope("if", test, go_right, go_left), Set("split", "1u", "+=")]

    def fields(
        self, columns: Sequence[PackedTable], index: str, statements: list[Statement]
    ) -> dict[str, Value]:
        """Read the tables' entries at the variable `index`, and unpack them."""
        fields = dict.fromkeys(_MEANINGS, constant(0))
        for number, column in enumerate(columns, 1):
            entry = self.entry(column, f"{index}s{number}", _layout(column, index), index)
            word = let(statements, f"word{number}", entry)
            for each in column.fields:
                keep = None if each == column.fields[-1] else each.width
                fields[each.field] = self.c.shift(word, each.shift, keep)
        return fields

    def add_leaf(self) -> list[Statement]:
        tables, width, statements = self.tables, len(self.forest.trees[0].sums), list[Statement]()
        if tables.rows:
            statements.append(Set("leaf", self.entry(tables.rows, "rows", "each leaf's row", "leaf").code))
        first = self.per_tree(tables.firsts, "firsts", "the sum that each tree adds to").code
        if tables.numbers.fields:
            return [*statements, *self.add_listed(first)]
        index, target = "leaf", first
        if width > 1:
            index, target = f"(leaf * {width}u) + k", _after(first, "k")
        number = self.entry(tables.numbers, "numbers", "what the leaves add, row by row", index)
        adding = Set(f"leaves[{target}]", number.to(self.total.modular), "+=")
        return [*statements, repeat("k", width, [adding]) if width > 1 else adding]

    def add_listed(self, first: str) -> list[Statement]:
        each: list[Statement] = []
        fields = self.fields([self.tables.numbers], "part", each)
        each += [
            Set(
                f"leaves[{_after(first, fields['sum'].code)}]", fields["number"].to(self.total.modular), "+="
            ),
            Set("more", f"{fields['more'].code} != 0u"),
            Set("part", "1u", "+="),
        ]
        return [
            Let(self.index_type, "part", "leaf"),
            Let("bool", "more", "true"),
            Scope("while", "more", each),
        ]

    def entry(self, column: PackedTable, name: str, note: str, index: str) -> Value:
        table = self.c.table(name, column.entries, note)
        return Value(self.c.entry(table, index), cover(column.entries), table.type)

    def per_tree(self, column: PackedTable | int, name: str, note: str) -> Value:
        return constant(column) if isinstance(column, int) else self.entry(column, name, note, "tree")


def _after(first: str, index: str) -> str:
    return index if first == "0u" else f"{first} + {index}"


def _layout(column: PackedTable, thing: str) -> str:
    if len(column.fields) == 1:
        return f"for each {thing}, {_MEANINGS[column.fields[0].field]}"
    parts = (f"{_MEANINGS[each.field]} ({each.width}-bit)" for each in column.fields)
    return f"for each {thing}, from the lowest bit up: {', '.join(parts)}"
