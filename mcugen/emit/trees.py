"""A forest as nested ifs. Float and fixed headers differ only in where the keys come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mcugen.check.trees import Keys
from mcugen.check.votes import unsettled
from mcugen.emit.code import Scope, Set, Statement
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import bits
from mcugen.ir.trees import Branch, IntegerForest, Split
from mcugen.support import ctext
from mcugen.targets.value import Value, constant


@dataclass(frozen=True)
class Key:
    """An input, as the C compares it."""

    value: Value
    word: str
    scale: Keys
    origin: int = 0  # the value at which the key is zero

    def test(self, operator: str, threshold: int) -> str:
        return f"{self.value.code} {operator} {_literal(self.origin + threshold, self.value)}"

    def meaning(self, operator: str, threshold: int) -> str:
        """The same test in the data's own units."""
        reading = self.scale.reading(threshold)
        digits = ctext.figure(reading) if self.scale.step else ctext.single(reading).removesuffix("f")
        return f"{self.word} {operator} {digits}"


def nested(
    forest: IntegerForest,
    keys: Mapping[int, Key],
    c: Primitives,
    statements: list[Statement],
    overrule: str = "",
) -> list[Value]:
    """Add the trees to the statements, and return the sums. The flag `overrule` prevents early stops."""
    totals = []
    for k, (start, reach) in enumerate(zip(forest.starts, forest.ranges, strict=True), 1):
        declaration, total = c.begin(f"leaves{k}", reach, constant(start), f"{bits(*reach)} bits")
        statements.append(declaration)
        totals.append(total)

    def walk(branch: Branch[int], sums: Sequence[Value]) -> list[Statement]:
        if not isinstance(branch, Split):
            return [_add(total, number) for total, number in zip(sums, branch, strict=True) if number]
        key, (left, right) = keys[branch.input], (walk(side, sums) for side in (branch.left, branch.right))
        operator, first, second = ("<=", left, right) if left else (">", right, left)
        test, meaning = key.test(operator, branch.threshold), key.meaning(operator, branch.threshold)
        return [Scope("if", test, first, second, meaning)]

    for number, tree in enumerate(forest.trees):
        if number in forest.stops and (test := _still_open(forest, number, list(map(c.narrow, totals)))):
            rest: list[Statement] = []
            test = f"({test}) || {overrule}" if overrule else test
            statements.append(Scope("if", test, rest, note="else the trees to come cannot change the class"))
            statements = rest
        if number:
            statements += c.fence()
        statements += walk(tree.root, [totals[k] for k in tree.sums])
    return list(map(c.narrow, totals))


def _add(total: Value, number: int) -> Set:
    assert total.has
    size = f"{abs(number)}u" if total.has == total.modular else f"({total.has}){abs(number)}u"
    return Set(total.code, size, "+=" if number > 0 else "-=")


def _literal(number: int, like: Value) -> str:
    return ctext.integer(number) + ("" if like.signed else "u")


def _still_open(forest: IntegerForest, after: int, sums: Sequence[Value]) -> str:
    """Whether the class may yet change. A test that can never be false is left out."""
    tests = []
    for value, (low, high) in zip(sums, unsettled(forest, after), strict=True):
        least, most = value.range
        tests += [f"({value.code} >= {_literal(min(low, most), value)})"] * (low > least)
        tests += [f"({value.code} <= {_literal(max(high, least), value)})"] * (high < most)
    return tests[0][1:-1] if len(tests) == 1 else " && ".join(tests)
