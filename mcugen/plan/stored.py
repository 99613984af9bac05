"""The integer operations that precompute, from a record's counts, the coefficients that predict loads.

They run once, so there is nothing to trade: each sum keeps all the bits that its words have room for.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from mcugen.check.walk import folded_by
from mcugen.ir.graph import Graph, Read, Stored, Sum
from mcugen.ir.integers import INT32, within
from mcugen.ir.interval import between
from mcugen.ir.operations import (
    LONGEST_PRECOMPUTED_SHIFT,
    SUM_BITS,
    Accumulate,
    Clamp,
    Format,
    Load,
    Operation,
)
from mcugen.plan.choices import IMPOSSIBLE, Multiplier, TermChoice, accumulate_of

_ROOM = 1.01  # for a value's own error


def with_loads(graph: Graph, operations: Sequence[Operation]) -> tuple[Operation, ...]:
    """Fill in each Load, which so far has only its format. One that starts a sum takes over the bias."""
    result = list(operations)
    for node_id, node in enumerate(graph.nodes):
        if not isinstance(node, Stored):
            continue
        form, (user,) = result[node_id].format, graph.users[node_id]
        total = result[user]
        if isinstance(total, Accumulate) and total.terms[0].is_just(node_id):
            biased = Format(form.scale, form.offset - total.bias * total.unit)
            low, high = sorted((end - biased.offset) / biased.scale for end in _values(node)[-1])
            if max(-2 * low, high * (2 if low < 1 else 1)) * _ROOM < 2**32:
                form, result[user] = biased, replace(total, bias=0)
        result[node_id] = _load(node, form)
    return tuple(result)


def _values(node: Stored) -> tuple[tuple[float, float], ...]:
    return folded_by(node).values


@lru_cache(maxsize=4096)
def _load(node: Stored, form: Format) -> Load:
    reads = [each.index for each in node.nodes if isinstance(each, Read)]
    clamps = [Clamp(Format(Fraction(1)), j, *node.limits[j], zero=-node.limits[j][0]) for j in reads]
    return Load(form, (*clamps, *_sums(node, len(node.nodes) - 1, form)), len(node.limits))


def _sums(node: Stored, node_id: int, form: Format) -> list[Accumulate]:
    """A sum, after the one that it multiplies by the gain. That one's scale leaves the product no weight."""
    total, values = node.nodes[node_id], _values(node)
    assert isinstance(total, Sum)
    formats = [Format(Fraction(1))] * node_id
    gains = [term.weight for term in total.terms if term.right is not None]
    for shift in range(LONGEST_PRECOMPUTED_SHIFT, -1, -1):
        unit = form.scale / 2**shift
        if gains:
            formats[-1] = Format(unit / gains[0])
        weights = [
            round(term.weight * formats[term.left].scale / unit) if term.right is None else 1
            for term in total.terms
        ]
        fits = _size(values[node_id], Format(unit, form.offset)) < 2 ** (SUM_BITS - 2)
        fits &= within((min(weights, default=0), max(weights, default=0)), INT32.range)
        if fits and not (gains and _size(values[node_id - 1], formats[-1]) >= 2**31):
            break
    choice = IMPOSSIBLE._replace(shift=shift, terms=tuple(TermChoice(0, 0, Multiplier(w)) for w in weights))
    ends = np.array([*values, (1.0, 1.0)])
    last = accumulate_of(total, choice, form, formats, between(ends[:, :1], ends[:, 1:]))
    return [*(_sums(node, node_id - 1, formats[-1]) if gains else ()), last]


def _size(ends: tuple[float, float], form: Format) -> float:
    return max(abs((end - form.offset) / form.scale) for end in ends) * _ROOM
