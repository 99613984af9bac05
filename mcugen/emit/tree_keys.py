"""Where a forest's keys come from: a fixed header's fields, or the ranks of a float header's readings."""

from collections.abc import Callable, Mapping

from mcugen.check.trees import keys_of
from mcugen.emit.code import CFunction, FunctionBody, Let, Scope, Set, Statement, let, repeat
from mcugen.emit.looped_input import read_any
from mcugen.emit.primitives import Primitives
from mcugen.emit.tree_loops import looped
from mcugen.emit.trees import Key, nested
from mcugen.ir.integers import INT32, CType, cover, local_type
from mcugen.ir.operations import Clamp
from mcugen.ir.trees import FLOAT_KEYS, IntegerForest
from mcugen.spec.design import FixedDesign, FloatDesign
from mcugen.targets.value import Value

_MOST_KEPT = 16  # inputs whose keys are worked out once. With more, most would go to the stack unused
_UNREAD = Let("", "", "x", "the answer is the same for all readings", "drop")


def fixed_sums(
    design: FixedDesign,
    forest: IntegerForest,
    read: Callable[[Clamp], Value],
    c: Primitives,
    body: FunctionBody,
) -> list[Value]:
    """Check every input's range and walk the trees."""
    clamps = [each for each in design.program.nodes if isinstance(each, Clamp)]
    if forest.compact:
        key = Value("", cover(end for clamp in clamps for end in clamp.range))
        body.statements.append(Let(key.stored, f"keys[{len(clamps)}]", "", kind="array"))
        before, value = read_any(c, design.inputs, clamps, key.stored)
        body.statements += [*before, repeat("i", len(clamps), [Set("keys[i]", value)])]
        body.stack += len(clamps) * key.stored.size
        return looped(forest, lambda j: Value(f"keys[{j}]", key.range, key.stored), c, body.statements)

    scales, keys = keys_of(design.program), {}
    if design.options.self_test or len(forest.inputs) > _MOST_KEPT:
        # Every threshold lies within its range, so a field beyond an end goes the way of that end.
        in_range = Set("*ok", f"{c.prefix}_first_out_of_range(x) < 0")
        body.statements.append(Scope("if", "ok != NULL", [in_range], note="the trees need no clamp"))
        for j, field in enumerate(design.inputs):
            as_it_is = Value(f"x->{field.member}", field.type.range, field.type)
            keys[j] = Key(as_it_is, field.word, scales[j], origin=clamps[j].low)
        if design.options.self_test:
            return _in_a_function(forest, keys, f"const {c.input_type} *x", [], c, body)
        return nested(forest, keys, c, body.statements)

    for j, (clamp, field) in enumerate(zip(clamps, design.inputs, strict=True)):
        if j in forest.inputs:
            keys[j] = Key(let(body.statements, f"u_{field.word}", read(clamp)), field.word, scales[j])
        else:
            body.statements.append(Let("", "", read(clamp).code, "only its range is checked", "drop"))
    return nested(forest, keys, c, body.statements)


def float_sums(design: FloatDesign, forest: IntegerForest, c: Primitives, body: FunctionBody) -> list[Value]:
    def rank(index: str) -> Value:
        return Value(f"{c.prefix}_rank(&x[{index}])", FLOAT_KEYS, INT32)

    if forest.compact:
        return looped(forest, rank, c, body.statements)
    scales, keys = keys_of(design.program), {}
    ranks: list[Statement] = []
    for j in forest.inputs:
        field = design.inputs[j]
        keys[j] = Key(let(ranks, f"rank_{field.word}", rank(field.index)), field.word, scales[j])
    if design.options.self_test and not design.options.fixed:
        return _in_a_function(forest, keys, f"const float x[{len(design.inputs)}]", ranks, c, body)
    body.statements += ranks or [_UNREAD]
    return nested(forest, keys, c, body.statements)


def sums_type(forest: IntegerForest) -> CType:
    """That of the array which the function of the trees fills."""
    return local_type(cover(end for each in forest.ranges for end in each))


def _in_a_function(
    forest: IntegerForest,
    keys: Mapping[int, Key],
    readings: str,
    start: list[Statement],
    c: Primitives,
    body: FunctionBody,
) -> list[Value]:
    """The trees as a function of their own, through which the self-test sees every leaf."""
    walk: list[Statement] = start if forest.inputs else [_UNREAD]
    sums = nested(forest, keys, c, walk, overrule="every_tree")
    stored, name, array = sums_type(forest), f"{c.prefix}_trees", f"leaf_sums[{len(sums)}]"
    walk += [Set(f"leaf_sums[{k}]", each.to(stored)) for k, each in enumerate(sums)]
    flag, argument = (", bool every_tree", ", false") if forest.stops else ("", "")
    note = "The sums of the trees' leaves. predict and the self-test share this code."
    body.functions.append(CFunction(note, None, name, f"{readings}, {stored} {array}{flag}", walk))
    body.statements += [
        Let(stored, array, "", kind="array"),
        Let("", "", f"{name}(x, leaf_sums{argument})", kind="call"),
    ]
    return [Value(f"leaf_sums[{k}]", each.range, stored) for k, each in enumerate(sums)]
