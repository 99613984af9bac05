"""The planner: chooses word lengths for a graph, by Lagrangian relaxation.

The problem is the least cost for which each output's error is within its tolerance. Give error a price,
and it falls apart into one small choice per node and term: the least of cost + price * error. search.py
looks for the price. Nothing here is trusted; the errors are estimates, and the checker has the last word.

Scales come from three places. A value that many sums read has a scale of its own. An output's scale is
its field's step, or a power of two times a step that is needlessly fine. The second factor of a product has
no other user, so it takes whatever scale makes the product come out in its accumulator's unit, with no
weight to multiply by.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mcugen.check import Obligation, exact_ranges
from mcugen.check.curves import spread
from mcugen.ir.graph import Curve, Graph, Read, Span, Stored, Sum, Term
from mcugen.ir.integers import Range, bits, limbs
from mcugen.ir.interval import between, nearest, point
from mcugen.ir.operations import Clamp, ForestSum, Format, Operation
from mcugen.plan import tables
from mcugen.plan.choices import (
    IMPOSSIBLE,
    Choice,
    Multiplier,
    Scaling,
    TermChoice,
    WordLengths,
    limits,
    to_operations,
)
from mcugen.plan.costs import Costs
from mcugen.plan.dense import Dense, measured_from, rescaled, signed_bits
from mcugen.plan.products import Products
from mcugen.plan.stored import with_loads
from mcugen.spec.sensitivity import gains
from mcugen.support.arrays import Floats

_HEADROOM = 1 / 128  # of a value's span, on each side, for its own error
_VALUE_WIDTHS = (8, 16, 24, 31, 40)
_SCORE_WIDTHS = (15, 23, 27, 31, 47)
_WIDEST_LOOPED_INPUT = 24
_WIDEST_STORED = 32
_ITSELF = -1

Decision = tuple[int, int]
"""A node's id, and the index of one of its terms, or _ITSELF for the node's own rounding."""

_score = attrgetter("score")


class _Terms(NamedTuple):
    score: float
    cost: float
    choices: tuple[TermChoice, ...]


@dataclass
class _Memo:
    """What has been worked out for one node at the present prices."""

    choices: dict[tuple[float, float], Choice] = field(default_factory=dict)  # by scale and offset
    terms: dict[tuple[float, int], _Terms] = field(default_factory=dict)  # by the sum's unit and width


class Planner:
    def __init__(
        self,
        obligation: Obligation,
        input_steps: Sequence[Fraction],
        output_scales: Sequence[Sequence[Fraction]],
        tolerances: Sequence[float],
        costs: Costs,
        words: WordLengths,
        sources: Sequence[Clamp | ForestSum] = (),
    ) -> None:
        """`output_scales` has those that each output may take, its field's step first.

        Without them the outputs are scores, which share a scale of the planner's choice.
        `sources` are the first nodes' operations, where they are already chosen: the inputs' and the trees'.
        """
        graph, spans = obligation.graph, obligation.spans
        self.graph, self.costs, self.words, self.output_scales = graph, costs, words, output_scales
        exact = exact_ranges(graph, spans, fine=True, reach=obligation.reach)
        self.unlimited, self.values = exact.unlimited, list(exact.values)
        self.centres = self.values  # the ranges over which each bias centres its sum's error
        if graph.neurons and not output_scales:
            # A network's real values fill little of their ranges. Centred there, more rows keep their class.
            self.centres = list(exact_ranges(graph, [((a + b) / 2, (a + b) / 2) for a, b in spans]).values)
        self.find_factors()
        self.sources = list(sources)
        for node_id, source in enumerate(sources):  # no field may reach some of a tree's leaves
            low, high = map(source.format.real, source.range)
            self.values[node_id] = float(low), float(high)
        self.curves: dict[Graph, dict[int, Curve]] = {}  # those with the same body, by node id
        for node_id, node in enumerate(graph.nodes):
            if isinstance(node, Read) and not sources:
                self.sources.append(self.clamp(node_id, node, spans[node.index], input_steps[node.index]))
            elif isinstance(node, Curve):
                self.curves.setdefault(node.body, {})[node_id] = node
                self.cover_limits(node_id, node)
        self.gains = self.error_gains(tolerances)
        self.dense = Dense(graph, words, self.gains.max(axis=1), self.unlimited) if words.looped else None
        self.neurons: dict[int, tuple[float, int]] = {}  # in this proposal: each one's scale and shift
        if self.dense:
            self.sources[:] = self.for_loops(self.dense)
        self.products = Products(costs, words)
        self.table_options = cache(self._table_options)
        self.fits = cache(tables.fits)
        self.weights = [[nearest(term.weight) for term in getattr(node, "terms", ())] for node in graph.nodes]
        self.prices: list[float] = []  # of one unit of error at each node
        self.table_share: float | None = None
        self.discounts: dict[Decision, float] = {}
        self.memos = [_Memo() for _ in graph.nodes]
        self.scalings = {
            node_id: Scaling(float(source.format.scale), float(source.format.offset), source.range)
            for node_id, source in enumerate(self.sources)
        }

    def find_factors(self) -> None:
        """The nodes that are multiplied by another, and the stored values that are only added."""
        graph, words = self.graph, self.words
        self.left_factors = {left for left, _ in graph.products}
        self.right_factors = {right for _, right in graph.products}
        # Outside a loop, a stored value that is only added takes its sum's unit, as a second factor would.
        added = (term.left for term in graph.terms if term.right is None and not words.looped)
        self.addends = {node_id for node_id in added if isinstance(graph.nodes[node_id], Stored)}
        self.right_factors |= self.addends

    def error_gains(self, tolerances: Sequence[float]) -> Floats:
        """How much of each output's tolerance one unit of error at each node spends."""
        shares: Floats = gains(self.graph, self.values) / np.array(tolerances)
        for alike in self.curves.values():  # at equal prices they come out equal, and share one table
            for group in (list(alike), [curve.operand for curve in alike.values()]):
                shares[group] = shares[group].max(axis=0)
        return shares

    def clamp(self, node_id: int, node: Read, span: Span, step: Fraction) -> Clamp:
        low, high = (int(end / step) for end in span)
        zero = int(node.origin / step) - low
        if self.has_free_origin(node_id):
            moved = self.costs.origin(low, high) - low
            return Clamp(Format(step, (moved - zero) * step), node.index, low, high, zero=moved)
        return Clamp(Format(step), node.index, low, high, zero=zero)

    def for_loops(self, dense: Dense) -> list[Clamp]:
        """A loop scales its inputs so that all its weights can have one width."""
        inputs = (source for source in self.sources if isinstance(source, Clamp))
        clamps = [measured_from(clamp, clamp.low + clamp.zero) for clamp in inputs]  # never from out of range
        width = min(self.words.value_bits, _WIDEST_LOOPED_INPUT)
        if not self.graph.neurons and self.words.weight_bits > self.words.value_bits:
            # Wide weights need no input scaled up.
            return [rescaled(clamp, max(bits(*clamp.range) - width, 0)) for clamp in clamps]
        return dense.inputs(clamps, width) or [rescaled(each, signed_bits(each) - width) for each in clamps]

    def has_free_origin(self, node_id: int) -> bool:
        """Whether an input is only multiplied by constants, so that biases can make up for its origin."""
        in_sums = all(isinstance(self.graph.nodes[user], Sum) for user in self.graph.users[node_id])
        short = not self.words.looped and self.words.sum_bits <= 32
        return short and in_sums and node_id not in self.left_factors | self.right_factors

    def cover_limits(self, node_id: int, curve: Curve) -> None:
        """A table covers all that its operand's limits allow."""
        operand = self.graph.nodes[curve.operand]
        if isinstance(operand, Sum) and operand.low is not None and operand.high is not None:
            whole = between([float(operand.low)], [float(operand.high)])
            with np.errstate(all="ignore"):
                self.values[node_id] = spread(curve.body, whole, point([0.0]), whole)[0].ends()
            self.values[curve.operand] = whole.ends()

    def decisions(self) -> list[Decision]:
        """Those whose price can be lowered one at a time."""
        computed = range(len(self.sources), len(self.graph.nodes))
        return [(node_id, k) for node_id in computed for k in (_ITSELF, *range(len(self.weights[node_id])))]

    def propose(
        self, prices: Floats, discounts: Mapping[Decision, float]
    ) -> tuple[float, tuple[Operation, ...]] | None:
        """The cost and the operations, where `prices` says what each output's whole tolerance is worth."""
        self.set_prices(prices, discounts)
        self.neurons.clear()
        chosen = {node_id: Choice(0, 0, self.scalings[node_id]) for node_id in range(len(self.sources))}
        for node_id in range(len(self.sources), len(self.graph.nodes)):
            if self.graph.users[node_id] and node_id not in self.right_factors:
                chosen[node_id] = min(self.shared_choices(node_id), key=_score)
                if chosen[node_id].scaling != self.scalings.get(node_id):
                    self.scalings[node_id] = chosen[node_id].scaling
                    self.forget(self.graph.users[node_id])
        chosen.update(zip(self.graph.outputs, self.output_choices(), strict=True))
        cost = sum(choice.cost for choice in chosen.values())
        cost += sum(self.costs.measuring(each) for each in self.sources if isinstance(each, Clamp))
        if not math.isfinite(cost):
            return None
        operations = to_operations(self.graph, self.centres, self.sources, chosen, self.output_scales)
        return cost, with_loads(self.graph, operations)

    def set_prices(self, prices: Floats, discounts: Mapping[Decision, float]) -> None:
        # cumsum adds in one order on every host, and a matrix product does not.
        before, self.prices = self.prices, np.cumsum(self.gains * prices, axis=1)[:, -1].tolist()
        self.forget([node_id for node_id, price in enumerate(before) if price != self.prices[node_id]])
        self.forget([node_id for (node_id, _), _ in discounts.items() ^ self.discounts.items()])
        self.discounts = dict(discounts)

    def price(self, node_id: int, term: int = _ITSELF) -> float:
        return self.prices[node_id] * self.discounts.get((node_id, term), 1.0)

    def forget(self, node_ids: Sequence[int]) -> None:
        """Drop what was worked out for these nodes, and for the sums whose choices include theirs."""
        for node_id in node_ids:
            self.memos[node_id] = _Memo()
            if node_id in self.right_factors:
                self.forget(self.graph.users[node_id])

    # ---- scales ----

    def padded(self, node_id: int) -> tuple[float, float]:
        """A value's range, with room for its own error."""
        low, high = self.values[node_id]
        node, room = self.graph.nodes[node_id], (high - low) * _HEADROOM
        if not isinstance(node, Sum) or node.low is None:
            return low - room, high + room
        if node.high is not None:
            return low, high
        # A ReLU that is seldom or never on still has the error of its whole sum.
        least, most = self.unlimited[node_id]
        return 0.0, max(high + room, (max(most, 0) - least) / 256)

    def shared_choices(self, node_id: int) -> Iterator[Choice]:
        """For a value that sums or tables read: the best choice at each width."""
        node, words = self.graph.nodes[node_id], self.words
        if self.dense and node_id in self.dense.layers:
            if node_id not in self.neurons:
                self.neurons |= self.dense.neurons(node_id, self.scalings, lambda row: self.padded(row)[1])
            scale, shift = self.neurons[node_id]
            yield self.sum_at(node_id, scale, 0.0, [shift])
            return
        feeds_table = isinstance(node, Sum) and node.high is not None
        widths = [words.value_bits] if words.looped else [w for w in _VALUE_WIDTHS if w <= words.value_bits]
        for width in widths:
            if feeds_table:
                width = min(width, 31 if words.value_bits > 32 else 24)
            scale, offset = self.filling(node_id, width)
            if words.looped and isinstance(node, Sum) and not feeds_table:
                # One shift serves a whole layer, so the scale is made coarser until the weights fit.
                shift = min(words.weight_bits, words.sum_bits - width)
                yield _first_possible(
                    self.sum_at(node_id, math.ldexp(scale, k), offset, [shift]) for k in range(width)
                )
            else:
                choice = self.best_at(node_id, scale, offset)
                each_use = self.costs.multiply(width, 16, 32, 0, 0) + self.costs.shift(8 * (width > 16), 16)
                yield choice._replace(score=choice.score + each_use * len(self.graph.users[node_id]))

    def filling(self, node_id: int, width: int) -> tuple[float, float]:
        """The scale and offset at which a value fills so many bits. A loop's values are all signed."""
        low, high = self.padded(node_id)
        node, looped = self.graph.nodes[node_id], self.words.looped
        relu = isinstance(node, Sum) and node.low is not None and node.high is None
        if relu or node_id in self.left_factors:  # zero must be the integer zero
            sign = looped or low < 0
            scale, offset = max(-low, high) / ((1 << width - sign) - 1), 0.0
        else:
            scale = (high - low) / ((1 << width) - 1) * (1 + 2.0**-30)
            middle = 1 << width - 1 if looped else 0
            offset = low + scale * (middle + 2.0**-10)
        return scale or 2.0**-40, offset  # any scale suits a value that is always zero

    def output_choices(self) -> list[Choice]:
        if self.output_scales:
            pairs = zip(self.graph.outputs, self.output_scales, strict=True)
            return [min(self.field_choices(node_id, scales), key=_score) for node_id, scales in pairs]
        outputs = self.graph.outputs
        if self.dense and (unit := self.dense.score_unit(self.scalings)):
            shift = min(self.words.sum_bits - 32, 8)  # so that the scores of a 40-bit sum have 32
            return [self.sum_at(node_id, math.ldexp(unit, shift), 0.0, [shift]) for node_id in outputs]
        size = max(max(-low, high) for low, high in map(self.padded, outputs)) or 1.0
        scales = [size / 2**width for width in _SCORE_WIDTHS if width < self.words.sum_bits]
        together = ([self.best_at(node_id, scale, 0.0) for node_id in outputs] for scale in scales)
        return min(together, key=lambda choices: sum(map(_score, choices)))

    def field_choices(self, node_id: int, scales: Sequence[Fraction]) -> Iterator[Choice]:
        """Counted from zero, or from just below its range, which saves bits and costs an addition."""
        adding = self.costs.add(16) + self.costs.control(1) / 2
        for scale in map(float, scales):
            gain, width = round(scale / scales[0]), bits(*_counts(self.padded(node_id), scale, 0.0))
            scaling_up = self.costs.shift(1 - gain.bit_length(), width)
            below = (self.padded(node_id)[0] // scale - 2) * scale
            for offset, cost in ((0.0, scaling_up), (below, scaling_up + adding)):
                choice = self.best_at(node_id, scale, offset)
                yield choice._replace(score=choice.score + cost, cost=choice.cost + cost)

    def scaling(self, node_id: int, scale: float, offset: float) -> Scaling:
        node = self.graph.nodes[node_id]
        if isinstance(node, Sum) and node.high is not None:  # a table will cover exactly these integers
            low, high = limits(node, Format(Fraction(scale), Fraction(offset)))
            return Scaling(scale, offset, (low or 0, high or 0))
        return Scaling(scale, offset, _counts(self.padded(node_id), scale, offset))

    def best_at(self, node_id: int, scale: float, offset: float) -> Choice:
        known = self.memos[node_id].choices
        if (scale, offset) not in known:
            known[scale, offset] = self.choose(node_id, scale, offset)
        return known[scale, offset]

    def choose(self, node_id: int, scale: float, offset: float) -> Choice:
        node, scaling = self.graph.nodes[node_id], self.scaling(node_id, scale, offset)
        sign = self.words.looped and scaling.range[0] >= 0
        if self.graph.users[node_id] and bits(*scaling.range) + sign > self.words.value_bits:
            return IMPOSSIBLE
        if isinstance(node, Curve):
            return self.curve_at(node_id, node, scaling)
        if isinstance(node, Stored):
            return self.stored_at(node_id, scaling)
        spare = self.words.sum_bits - self.total_bits(node_id, scale, offset)
        if self.words.looped:
            return _first_possible(self.sum_at(node_id, scale, offset, [s]) for s in range(spare, -1, -1))
        return self.sum_at(node_id, scale, offset, self.shifts(node_id, spare))

    # ---- sums ----

    def shifts(self, node_id: int, spare: int) -> list[int]:
        """The numbers of fraction bits that are worth a try for a sum, of the `spare` that it can have."""
        last_linear = node_id in self.graph.outputs and not self.right_factors  # one bit may shorten a weight
        stride = 1 if last_linear else 8 if self.costs.bytewise else 4
        widest = self.words.sum_bits
        shifts = {spare - max(widest - width, 0) for width in range(16, widest + 2, stride)}
        shifts |= {shift // 8 * 8 for shift in shifts if self.costs.bytewise or shift < 8}
        shifts |= {shift // 32 * 32 for shift in shifts if shift > 32}
        return sorted(shift for shift in shifts if shift >= 0)

    def total_bits(self, node_id: int, scale: float, offset: float) -> int:
        low, high = self.unlimited[node_id]
        room = (high - low) * _HEADROOM
        least, most = _counts((low - room, high + room), scale, offset)
        return bits(min(least, -1) if self.words.looped else least, most)  # a loop's sums are all signed

    def sum_at(self, node_id: int, scale: float, offset: float, shifts: Sequence[int]) -> Choice:
        scaling = self.scaling(node_id, scale, offset)
        needed, best = self.total_bits(node_id, scale, offset), IMPOSSIBLE
        for shift in shifts:
            if needed + shift > self.words.sum_bits:
                continue
            unit, width = math.ldexp(scale, -shift), 8 * limbs(needed + shift)
            terms = self.terms_at(node_id, unit, width)
            own = self.costs.start(width) + self.costs.shift(shift, needed)
            score = terms.score + (own + self.price(node_id) * abs(scale) / 2)
            if score < best.score:
                best = Choice(score, terms.cost + own, scaling, shift, terms.choices)
        return best

    def terms_at(self, node_id: int, unit: float, width: int) -> _Terms:
        node, known = self.graph.nodes[node_id], self.memos[node_id].terms
        assert isinstance(node, Sum)
        if (unit, width) not in known:
            choices = []
            for k, (term, weight) in enumerate(zip(node.terms, self.weights[node_id], strict=True)):
                if term.left in self.addends:
                    options = self.addend_choices(term.left, unit / weight, width)
                else:
                    ratio = weight * self.scalings[term.left].scale / unit
                    options = self.term_choices(term, ratio, width, self.price(node_id, k) * abs(unit))
                choices.append(
                    min(options, key=_score, default=TermChoice(math.inf, math.inf, Multiplier(0)))
                )
                if not math.isfinite(choices[-1].score):
                    break
            score, cost = sum(map(_score, choices)), sum(choice.cost for choice in choices)
            known[unit, width] = _Terms(score, cost, tuple(choices))
        return known[unit, width]

    def term_choices(self, term: Term, ratio: float, width: int, price: float) -> Iterator[TermChoice]:
        """`price` is that of one count of the accumulator. See Products for the rest."""
        left = self.scalings[term.left].range
        if term.right is None:
            for cost, error, multiplier in self.products.with_constant(ratio, left, width):
                yield TermChoice(cost + price * error, cost, multiplier)
            return
        for cost, error, multiplier, scale in self.products.with_factor(
            ratio, left, width, self.values[term.right]
        ):
            right = self.best_at(term.right, scale, 0.0)
            yield TermChoice(right.score + cost + price * error, right.cost + cost, multiplier, right)

    # ---- stored coefficients ----

    def stored_at(self, node_id: int, scaling: Scaling) -> Choice:
        width = bits(*scaling.range)
        cost = self.costs.load(width) if width <= _WIDEST_STORED else math.inf
        return Choice(cost + self.price(node_id) * abs(scaling.scale) / 2, cost, scaling)

    def addend_choices(self, node_id: int, unit: float, width: int) -> Iterator[TermChoice]:
        """In the sum's own unit, or in whole bytes of it where that is too fine to store."""
        middle = sum(self.values[node_id]) / 2
        for left_shift in range(0, width, 8):
            own = self.best_at(node_id, math.ldexp(unit, left_shift), middle)
            if math.isfinite(own.score):
                yield TermChoice(own.score, own.cost, Multiplier(1 << left_shift), own)
                return

    # ---- curves ----

    @property
    def is_lookup(self) -> bool:
        """Whether each output is one table of the input, with at most a limit after it."""
        curves = [curve for alike in self.curves.values() for curve in alike.values()]
        of_the_input = len(self.sources) == 1 and not any(curve.operand for curve in curves)
        return of_the_input and self.graph.term_count <= len(curves) == len(self.graph.outputs)

    def allow_tables(self, share: float | None) -> None:
        """Give each table this share of its output's tolerance, whatever the price of error."""
        self.table_share = share
        self.forget([node_id for alike in self.curves.values() for node_id in alike])

    def curve_at(self, node_id: int, node: Curve, scaling: Scaling) -> Choice:
        alike = next(iter(self.curves[node.body].values()))
        options = self.table_options(alike, self.scalings[node.operand], scaling)
        price = self.price(node_id)
        if self.table_share:
            options = tables.within(options, self.table_share / (self.gains[node_id].max() or 1.0))
        choices = (Choice(cost + price * error, cost, scaling, table=table) for cost, error, table in options)
        return min(choices, key=_score, default=IMPOSSIBLE)

    def _table_options(self, curve: Curve, operand: Scaling, result: Scaling) -> list[tables.Option]:
        users = self.curves[curve.body]
        gain = self.gains[next(iter(users))].max() or 1.0
        fits = self.fits(curve, *operand, 1 / (len(users) * gain))
        return tables.options(fits, operand.range, result, len(users), self.costs, self.words.sum_bits)


def _counts(ends: tuple[float, float], scale: float, offset: float) -> Range:
    """The integers that a range of real values takes. One that no word holds gives a range that none does."""
    low, high = sorted((end - offset) / scale for end in ends)
    return (math.ceil(low - 1e-3), math.floor(high + 1e-3)) if max(-low, high) < 2.0**70 else (0, 1 << 70)


def _first_possible(choices: Iterator[Choice]) -> Choice:
    return next((choice for choice in choices if math.isfinite(choice.score)), IMPOSSIBLE)
