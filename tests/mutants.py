"""Changing one field of a Program at a time, whatever fields it has."""

import dataclasses
from fractions import Fraction

from mcugen.ir.integers import FIELD_TYPES, CType


def sites(value, path=()):
    """The path to every field at every depth: names of fields, and places in tuples."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from sites(getattr(value, field.name), (*path, field.name))
        return
    yield path
    if isinstance(value, tuple) and not isinstance(value, CType):
        for place, item in enumerate(value):
            yield from sites(item, (*path, place))


def kind_of(program, path):
    """A site without its places, such as "FixedProgram.nodes.Accumulate.shift"."""
    names, value = [], program
    for step in path:
        names += [type(value).__name__, step] if isinstance(step, str) else ["[]"]
        value = getattr(value, step) if isinstance(step, str) else value[step]
    return ".".join(names).replace("Split.left.", "").replace("Split.right.", "")  # at any depth of a tree


def mutate(value, path, rng, field=None):
    if not path:
        choices = [each for each in _others(value, rng, field) if each != value]
        return choices[rng.integers(len(choices))] if choices else value
    step, *rest = path
    if isinstance(step, str):
        return dataclasses.replace(value, **{step: mutate(getattr(value, step), rest, rng, step)})
    before, after = value[step], mutate(value[step], rest, rng)
    if rest[:1] == ["forest"]:  # the operations that share a forest go on sharing it
        shares = lambda each: getattr(each, "forest", None) is before.forest  # noqa: E731
        return tuple(
            dataclasses.replace(each, forest=after.forest) if shares(each) else each for each in value
        )
    return (*value[:step], after, *value[step + 1 :])


def _others(value, rng, field):
    match value:
        case None if field == "merged_tree":
            return [(0,), (1,)]
        case None:
            return [0, 1, int(rng.integers(-999, 999))]
        case bool():
            return [not value]
        case CType():
            return FIELD_TYPES
        case int():
            return [
                value + 1,
                value - 1,
                value + 8,
                value * 2,
                value * 256,
                -value,
                0,
                value + int(rng.integers(-300, 300)),
            ]
        case Fraction() | float():
            return [value * 2, value / 2, -value, value + 1, value * Fraction(1001, 1000), value * 0]
        case str():
            return ["log", "exp"]
        case () if field == "stops":
            return [(1,), (2, 3)]
        case tuple():
            return [value[:-1], value[1:], value + value[-1:], value[::-1]]
    raise TypeError(f"a Program has a {type(value).__name__}, which nothing here mutates")
