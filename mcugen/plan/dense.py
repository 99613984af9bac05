"""Scales for dense layers in loops, where all weights have one width and a layer has one shift.

A sum's *unit* is what one count of its accumulator is worth. Each weight is rounded to half a unit per
count of its operand, so the best unit is the least at which the weights and the sum still fit their words.
A ReLU commutes with scaling, so each neuron can have that unit: the next layer's weights undo it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mcugen.ir.graph import Graph, Sum
from mcugen.ir.integers import bits, shifted
from mcugen.ir.interval import nearest
from mcugen.ir.operations import Clamp, Format
from mcugen.plan.choices import Scaling, WordLengths
from mcugen.support.arrays import Floats, Integers

_COEFFICIENT_ERROR = (
    1 / 8
)  # units per count of an operand's span: a quarter on average, either side of its middle
_TINY = 2.0**-100  # any unit suits a sum that is always zero
_STRETCHES = 1 + np.arange(128) / 2048  # of a neuron's unit, to find one at which its weights round well
_LEVELS = 16  # powers of two to try for the size of the inputs' weights
_SLACK = 0.15  # of the tolerance, to spend on inputs that are unshifted or fit a byte, which is quicker
_SUM_ROOM = 1 / 64  # of a sum's span, for its own error


class _Matrix(NamedTuple):
    rows: list[int]
    operands: list[int]
    weights: Floats  # by row and operand


class Dense:
    def __init__(
        self, graph: Graph, words: WordLengths, gains: Floats, sums: Mapping[int, tuple[float, float]]
    ) -> None:
        """`gains` are in tolerances per unit of each node's error, and `sums` are ranges before limits."""
        self.graph, self.words, self.gains = graph, words, gains
        self.layers = {row: matrix for matrix in map(self.matrix, _layers(graph)) for row in matrix.rows}
        weight_bits, sum_bits = (np.full(len(graph.nodes), n) for n in (words.weight_bits, words.sum_bits))
        if words.narrow_first:
            first = [row for row in self.layers if self.layers.keys().isdisjoint(graph.nodes[row].operands)]
            weight_bits[first], sum_bits[first] = 16, 32
        self.largest_weight = np.ldexp(1.0, weight_bits - 1) - 2
        reach = np.zeros(len(graph.nodes))
        for node_id, (low, high) in sums.items():
            reach[node_id] = max(-low, high) + (high - low) * _SUM_ROOM
        self.finest = np.ldexp(reach, 1 - sum_bits) + _TINY  # the least unit at which each sum fits its word

    def matrix(self, rows: Sequence[int]) -> _Matrix:
        sums = [node for row in rows if isinstance(node := self.graph.nodes[row], Sum)]
        operands = sorted({operand for node in sums for operand in node.operands})
        weights = np.zeros((len(rows), len(operands)))
        for row, node in zip(weights, sums, strict=True):
            row[np.searchsorted(operands, node.operands)] = [nearest(term.weight) for term in node.terms]
        return _Matrix(list(rows), operands, weights)

    def units(self, matrix: _Matrix, scales: Floats) -> Floats:
        """Each row's least unit, given its operands' scales."""
        widest = abs(matrix.weights * scales).max(axis=1, initial=0)
        units: Floats = np.maximum(widest / self.largest_weight[matrix.rows], self.finest[matrix.rows])
        return units

    def inputs(self, clamps: Sequence[Clamp], width: int) -> list[Clamp] | None:
        """Inputs in so many bits, if they all go to weighted sums of inputs alone."""
        if self.words.as_read:
            return [rescaled(clamp, max(bits(0, clamp.high - clamp.low) - width, 0)) for clamp in clamps]
        rows = sorted({user for node_id in range(len(clamps)) for user in self.graph.users[node_id]})
        if not rows or not all(_is_weighted_sum(self.graph, row) for row in rows):
            return None
        matrix = self.matrix(rows)
        if matrix.operands[-1] >= len(clamps):
            return None
        clamps = [_from_zero(clamp, width) for clamp in clamps]
        least = np.array([signed_bits(clamp) - width for clamp in clamps])
        shifts = np.maximum(least, 0)
        used = [clamps[node_id] for node_id in matrix.operands]
        shifts[matrix.operands] = self.input_shifts(matrix, used, least[matrix.operands])
        return list(map(rescaled, clamps, shifts.tolist()))

    def input_shifts(self, matrix: _Matrix, clamps: Sequence[Clamp], least: Integers) -> Integers:
        """Shifts that bring each input's largest weight to one size, and that size to where least is lost."""
        steps = np.array([float(clamp.format.scale) for clamp in clamps])
        spans = np.array([float(clamp.high - clamp.low) for clamp in clamps])
        gains = self.gains[matrix.rows]

        def error(shifts: Integers) -> float:
            units = self.units(matrix, np.ldexp(steps, shifts))
            lost = steps * (np.ldexp(1.0, np.maximum(shifts, 0)) - 1) / 2
            coefficient_errors = (gains * units).sum() * _COEFFICIENT_ERROR * np.ldexp(spans, -shifts).sum()
            return float(coefficient_errors + (self.gains[matrix.operands] * lost).sum())

        sizes = np.frexp(abs(matrix.weights * steps * gains[:, None]).max(axis=0))[1]
        finest, most = (sizes + least).max(), np.maximum(np.frexp(spans)[1] - 8, 0)
        levels = range(finest - _LEVELS // 4, finest + _LEVELS)
        best = min((np.clip(level - sizes, least, np.maximum(most, least)) for level in levels), key=error)
        unshifted = np.maximum(least, 0)
        in_a_byte = np.maximum(best, np.minimum(least + self.words.value_bits - 8, 0))
        return next(each for each in (unshifted, in_a_byte, best) if error(each) <= error(best) + _SLACK)

    def neurons(
        self, node_id: int, scalings: Mapping[int, Scaling], top: Callable[[int], float]
    ) -> dict[int, tuple[float, int]]:
        """The scale and the shift of each neuron in one's layer. `top` gives a node's greatest value.

        A longer shift makes this layer's weights finer, and its values coarser once the weights fill their
        word. That in turn leaves more of the next layer's sums to that layer's weights.
        """
        matrix = self.layers[node_id]
        scales, spans = _operands(matrix, scalings)
        gains, units = self.gains[matrix.rows], self.units(matrix, scales)
        tops = np.array([top(row) for row in matrix.rows])
        room = (
            1 + 16 / self.largest_weight[matrix.rows]
        )  # narrow weights can err by more than the usual headroom
        filling = tops * room / (2.0 ** (self.words.value_bits - 1) - 1)
        later = np.array([(self.gains * self.finest)[self.graph.users[row]].sum() for row in matrix.rows])

        def error(shift: int) -> float:
            scale = np.maximum(np.ldexp(units, shift), filling)
            own = scale / 2 + np.ldexp(scale, -shift) * _COEFFICIENT_ERROR * spans.sum()
            return float((gains * own + later * _COEFFICIENT_ERROR * tops / scale).sum())

        shift = min(range(self.words.sum_bits), key=error)
        units = np.maximum(units, np.ldexp(filling, -shift))
        return {
            row: (float(np.ldexp(_stretched(unit, weights * scales, spans), shift)), shift)
            for row, unit, weights in zip(matrix.rows, units, matrix.weights, strict=True)
        }

    def score_unit(self, scalings: Mapping[int, Scaling]) -> float | None:
        """The least unit that all scores can share. None unless they are weighted sums."""
        if not all(_is_weighted_sum(self.graph, node_id) for node_id in self.graph.outputs):
            return None
        matrix = self.matrix(self.graph.outputs)
        return float(self.units(matrix, _operands(matrix, scalings)[0]).max())


def rescaled(clamp: Clamp, shift: int) -> Clamp:
    """An unshifted input, shifted."""
    form = replace(clamp.format, scale=clamp.format.scale * Fraction(2) ** shift)
    return replace(clamp, format=form, shift=shift, zero=shifted((clamp.zero, clamp.zero), shift)[0])


def measured_from(clamp: Clamp, origin: int) -> Clamp:
    """An unshifted input, less the reading in its range that is nearest to `origin`."""
    zero = min(max(origin, clamp.low), clamp.high) - clamp.low
    return replace(clamp, format=Format(clamp.format.scale, clamp.format.real(zero - clamp.zero)), zero=zero)


def signed_bits(clamp: Clamp) -> int:
    return bits(min(clamp.range[0], -1), clamp.range[1])


def _from_zero(clamp: Clamp, width: int) -> Clamp:
    """A tile skips a value of zero, so a reading of zero should give one, if the input then fits."""
    moved = measured_from(clamp, 0)
    return moved if signed_bits(moved) <= width else clamp


def _stretched(unit: float, weights: Floats, spans: Floats) -> float:
    """Of the units just above the least, the one at which rounding the weights loses least."""
    units = unit * _STRETCHES
    counts = weights / units[:, None]
    return float(units[np.argmin((abs(counts - np.rint(counts)) * spans).sum(axis=1) * units)])


def _operands(matrix: _Matrix, scalings: Mapping[int, Scaling]) -> tuple[Floats, Floats]:
    """Each one's scale, and the span of its integers."""
    each = [scalings[node_id] for node_id in matrix.operands]
    return np.array([s.scale for s in each]), np.array([s.range[1] - s.range[0] for s in each], dtype=float)


def _is_weighted_sum(graph: Graph, node_id: int) -> bool:
    node = graph.nodes[node_id]
    return isinstance(node, Sum) and all(term.right is None for term in node.terms)


def _layers(graph: Graph) -> list[list[int]]:
    """Runs of neurons that read only what comes before the run."""
    layers: list[list[int]] = []
    for node_id in graph.neurons:
        if not _is_weighted_sum(graph, node_id):
            continue
        if not layers or max(graph.nodes[node_id].operands, default=-1) >= layers[-1][0]:
            layers.append([])
        layers[-1].append(node_id)
    return layers
