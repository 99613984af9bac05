"""A second bound for networks, found backward from the outputs.

The walk adds up the size of every path from a rounding to an output. But a neuron's error is one number,
whichever path it takes, so paths of opposite sign offset each other. An output's error is the sum, over
the nodes, of each one's own rounding times its *gain*: the sum over its paths of their weights and slopes.
A limit's slope is anywhere from 0 to 1, so each gain is an interval.

The same holds for the difference of two scores, in which much of what they share cancels.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcugen.check.proof import Proof
from mcugen.ir.graph import Graph, Sum
from mcugen.ir.interval import Interval, between, column, point
from mcugen.support.arrays import Floats

_MOST_CELLS = 10_000_000  # pairs of scores times terms


class Rounding(NamedTuple):
    """A sum errs by  slope * (what its operands' errors become + own) + limits."""

    own: Interval
    limits: Interval  # zero, and how far each limit is from the graph's


def tightened(proof: Proof, graph: Graph, roundings: Mapping[int, Rounding], errors: Interval) -> Proof:
    """`errors` has the walk's error by node and box. It stands in wherever a path cannot be followed."""
    count = len(graph.outputs)
    mixes = list(np.eye(count))
    paired = proof.classes and count * count * graph.term_count <= 2 * _MOST_CELLS
    if paired:
        mixes += [a - b for a, b in itertools.combinations(mixes, 2)]
    found = _errors_of(np.array(mixes).T, graph, roundings, errors)
    outputs = found[:count].meet(errors[list(graph.outputs)].hull(axis=1))
    proof = replace(proof, errors=tuple(zip(outputs.lo.tolist(), outputs.hi.tolist(), strict=True)))
    return replace(proof, differences=float(found.magnitude.max())) if paired else proof


def _errors_of(mixes: Floats, graph: Graph, roundings: Mapping[int, Rounding], errors: Interval) -> Interval:
    """The error of each weighted sum of the outputs. `mixes` has a row per output and a column per sum."""
    shape = len(graph.nodes), mixes.shape[1], 1  # the last axis is for the boxes
    gains, total = between(np.zeros(shape), np.zeros(shape)), point(0.0)
    for node_id, mix in zip(graph.outputs, mixes, strict=True):
        gains[node_id] += point(mix[:, None])
    for node_id, node in reversed(list(enumerate(graph.nodes))):
        gain = gains[node_id]
        if not isinstance(node, Sum) or not _is_plain(node):
            total += gain * errors[node_id]
            continue
        if node.low is not None or node.high is not None:
            total += gain * roundings[node_id].limits
            gain = gain.join(point(0.0))
        total += gain * roundings[node_id].own
        gains[list(node.operands)] += column(term.weight for term in node.terms)[:, None] * gain
    return total.hull(axis=1)


def _is_plain(node: Sum) -> bool:
    """Whether it has terms, no product of two values, and no operand twice."""
    return 0 < len(node.terms) == len(node.operands) == len(set(node.operands))
