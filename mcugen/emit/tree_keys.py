"""Where a forest's keys come from: a fixed header's fields, or the ranks of a float header's readings."""

from collections.abc import Callable, Mapping, Sequence

from mcugen.check.trees import keys_of
from mcugen.emit.code import CFunction, FunctionBody, Let, Scope, Set, Statement, let, repeat
from mcugen.emit.looped_input import read_any
from mcugen.emit.primitives import Primitives
from mcugen.emit.tree_loops import looped
from mcugen.emit.trees import Key, nested
from mcugen.ir.integers import INT32, CType, bits, cover, limbs, local_type
from mcugen.ir.operations import Clamp
from mcugen.ir.trees import FLOAT_KEYS, IntegerForest, visits
from mcugen.spec.design import FixedDesign, FloatDesign
from mcugen.spec.fields import IntegerField
from mcugen.targets.primitives import CountOutside, FarField
from mcugen.targets.value import Value

_BUSY = 6  # comparisons in a walk of the trees, which pay for saving the registers of a key
_MOST_COUNTED = 255  # in one byte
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
    kept = [] if design.options.self_test else _worth_keeping(forest, clamps, c)
    fields = {j: _field(design.inputs, j, c) for j in range(len(clamps)) if j not in kept}
    body.statements += _range_flag([(design.inputs[j], value) for j, value in fields.items()], c)
    for j, (clamp, field) in enumerate(zip(clamps, design.inputs, strict=True)):
        if j in kept:
            keys[j] = Key(
                let(body.statements, f"u_{field.word}", _kept(read(clamp), c)), field.word, scales[j]
            )
        else:  # every threshold lies within its range, so a field beyond an end goes the way of that end
            keys[j] = Key(fields[j], field.word, scales[j], origin=clamp.low)
    if design.options.self_test:
        return _in_a_function(forest, keys, f"const {c.input_type} *x", [], c, body)
    body.statements += [] if forest.inputs else [_UNREAD]
    return nested(forest, keys, c, body.statements)


def _worth_keeping(forest: IntegerForest, clamps: Sequence[Clamp], c: Primitives) -> list[int]:
    """The inputs whose keys are worked out once: all, if they fit the registers, or else the busiest."""

    def fit(inputs: Sequence[int]) -> bool:
        widths = [bits(*clamps[j].range) for j in inputs]
        return all(
            sum(limbs(width, each.limb) for width in widths) <= each.key_registers for each in c.targets
        )

    if fit(forest.inputs):
        return list(forest.inputs)
    counts, kept = visits(forest.trees), list[int]()
    for j in sorted(forest.inputs, key=lambda j: -counts[j]):
        if counts[j] >= _BUSY and fit([*kept, j]):
            kept.append(j)
    return kept


def _kept(key: Value, c: Primitives) -> Value:
    if c.portable or key.bits <= 8:  # gcc takes no byte back to its reading
        return key
    name = c.helper("kept", f"kept_{key.type.word}", type=key.type)
    return Value(f"{name}({key.to(key.type)}, ok)", key.range, key.type)


def _field(inputs: Sequence[IntegerField], j: int, c: Primitives) -> Value:
    """An input as it is."""
    c_type, code = inputs[j].type, f"x->{inputs[j].member}"
    if tuned := c.tuned(FarField(c_type, sum(each.size for each in inputs[:j]))):
        name = c.helper(FarField.kind, f"far_{c_type.word}", type=c_type, input=c.input_type, tuned=tuned)
        code = f"{name}(x, &{code})"
    return Value(code, c_type.range, c_type)


def _range_flag(fields: Sequence[tuple[IntegerField, Value]], c: Primitives) -> list[Statement]:
    """Clear *ok if any of these is out of range."""
    counting = []
    for field, value in fields:
        if field.counts != field.type.range:
            details = {
                "modular": Value("", field.type.range).modular,
                "tuned": c.tuned(CountOutside(field.type)),
            }
            name = c.helper(CountOutside.kind, f"outside_{field.type.word}", field=field.type, **details)
            ends = ", ".join(field.macro(c.prefix, fact) for fact in ("MIN", "MAX"))
            counting.append(Set("outside", f"{name}(outside, {value.code}, {ends})"))
    statements: list[Statement] = [] if counting else [Let("", "", "ok", kind="drop")]
    for first in range(0, len(counting), _MOST_COUNTED):
        clearing = Scope("if", "outside != 0u", [Set("*ok", "false")])
        steps: list[Statement] = [
            Let("uint_fast8_t", "outside", "0u"),
            *counting[first : first + _MOST_COUNTED],
            clearing,
            *c.fence(),
        ]
        statements.append(Scope("if", "ok != NULL", steps, note="the trees need no clamp"))
    return statements if fields else []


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
