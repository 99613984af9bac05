"""Planning a fixed header: ever wider arithmetic, over each form of the model, until the checker accepts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mcugen.check import Obligation, check
from mcugen.ir.graph import Graph
from mcugen.ir.operations import Lookup, Product
from mcugen.ir.program import FixedProgram
from mcugen.lower import Anchor, lower
from mcugen.lower.calibration import precomputes
from mcugen.plan.choices import WordLengths
from mcugen.plan.costs import Costs
from mcugen.plan.floating import with_float_entry
from mcugen.plan.planner import Planner
from mcugen.plan.search import Operations, Proposal, search
from mcugen.plan.trees import fixed_sources
from mcugen.plan.trimmed_table import with_trimmed_table
from mcugen.spec import margin
from mcugen.spec.design import FixedDesign
from mcugen.spec.fixed import FixedRequirements
from mcugen.support.arrays import Floats
from mcugen.support.decimals import round_up

_UNROLLED = [WordLengths(False, *widths) for widths in ((32, 32, 32), (32, 32, 63), (56, 56, 63))]
_LOOPED = [
    WordLengths(True, *widths)
    for widths in ((16, 16, 32), (16, 32, 32), (16, 24, 48), (16, 32, 63), (32, 32, 63), (40, 48, 63))
]
_BYTE_WEIGHTS = WordLengths(True, 16, 8, 32)  # only for a tolerance that they meet as it is
_TWO_PARTS = [WordLengths(True, 16, 24, 40, narrow_first) for narrow_first in (True, False)]  # for tiles
_MANY_SEGMENTS = 200  # beyond which wider arithmetic may pay for itself
_MOST_RESCUED = 300  # terms that may be unrolled after all
_LONGEST_POLYNOMIAL = 1000  # the same where 64-bit products are slow; planning it takes some seconds
_TERM_BYTES = 40  # of unrolled code on an AVR at the most, for each byte of the widest input
_FURTHEST_ORIGIN = 4  # spans from an input's range: a stored weight's rounding grows with the distance
_ROOM = 1.25  # over the best bound seen, for a default tolerance that is loosened


class _Proposed(NamedTuple):
    cost: float
    obligation: Obligation
    program: FixedProgram


def plan_fixed(needs: FixedRequirements) -> FixedDesign:
    design = with_trimmed_table(needs, _WordLengthSearch(needs).cheapest())
    return design if needs.options.integer_only else with_float_entry(needs, design)


class _WordLengthSearch:
    """Tries word lengths from the cheapest up, and remembers the closest bounds for a refusal."""

    def __init__(self, needs: FixedRequirements) -> None:
        self.needs = needs
        self.costs = Costs([chip.target for chip in needs.options.chips], needs.options.optimize == "size")
        self.closest = np.full(len(needs.wanted), math.inf)
        self.closest_at: dict[
            WordLengths, _Proposed
        ] = {}  # the one Program with those bounds, by its word lengths
        self.graphs = cache(self._graphs)
        self.widths = self._widths()
        self.sources = fixed_sources(needs) if needs.traits.discontinuous else ()

    def _widths(self) -> list[WordLengths]:
        """Loops for a large graph. One that is not too large is unrolled sooner than take a slow loop.

        A loop is slow if it has products of values, which it finds through a table, or sums of 64 bits.
        """
        needs, graph, costs = self.needs, self.needs.graph, self.costs
        if not needs.loops(graph):
            return _UNROLLED
        widths, terms = self._looped_widths(), graph.term_count
        code = terms * _TERM_BYTES * max(field.type.size for field in needs.inputs)
        too_long = any(code > part.flash / 2 for part in needs.options.parts if part.flash)
        if too_long or graph.neurons or needs.options.optimize == "size":
            return widths + _UNROLLED * (terms <= _MOST_RESCUED)
        narrow = [words for words in widths if words.sum_bits <= 32]
        wide = [words for words in widths if words.sum_bits > 32]
        if terms <= _MOST_RESCUED:
            return _UNROLLED + widths if graph.products else narrow + _UNROLLED + wide
        # Only a 32-bit core with a multiplier holds a polynomial's term in about as much code as table.
        compact = graph.products and not (costs.bytewise or costs.by_shifts)
        if compact and costs.widens_slowly and terms <= _LONGEST_POLYNOMIAL:
            return [*narrow, _UNROLLED[0], *wide]
        return widths

    def _looped_widths(self) -> list[WordLengths]:
        graph, widths, for_size = self.needs.graph, _LOOPED, self.needs.options.optimize == "size"
        scanned = graph.linear and not (graph.layered or for_size)
        if graph.neurons and not for_size:
            widths = [widths[0], *_TWO_PARTS, *(step for step in widths if step.sum_bits > 48)]
        elif not (graph.layered or for_size or self.costs.bytewise):
            widths = widths[1:]  # outside a tile, a wide core loads a wide weight as quickly as a narrow one
        elif scanned:
            # A scan takes longer to shift an input than to multiply by a wider weight.
            widths = [replace(widths[0], as_read=True), widths[1], widths[0], *widths[2:]]
        if scanned:
            # A scan puts an input's left shift into its weight, which can then need 64 bits.
            # So before shifting inputs up to 32 bits, try them as they are read.
            *narrower, wide, widest = widths
            widths = [*narrower, replace(wide, as_read=True), wide, widest]
        if graph.layered and (for_size or all(target.bytewise for target in self.costs.targets)):
            widths = [_BYTE_WEIGHTS, *widths]
        return widths

    def cheapest(self) -> FixedDesign:
        """Where the real error is far below the bound, loosen a default tolerance before widening integers.

        So it is for a network, and for a classifier's weighted sums. Others loosen as a last resort.
        """
        needs, widths = self.needs, range(len(self.widths))
        loosen_first = needs.traits.bound_is_loose or (needs.classes and not needs.traits.discontinuous)
        for step in widths:
            design = self.at(step, needs.wanted)
            if not design and loosen_first and self.widths[step] != _BYTE_WEIGHTS:
                design = self.loosened(step, margin.furthest(needs))
                if design and needs.classes and not margin.keeps_classes(needs, design.program):
                    design = None
            if design:
                return design
        for step in widths:
            if design := self.loosened(step, needs.loosest):
                return design
        raise needs.refusal(self.closest)

    def at(self, step: int, tolerances: Floats) -> FixedDesign | None:
        best = self.attempt(self.widths[step], tolerances, None)
        wider = next(
            (each for each in self.widths[step + 1 :] if each.looped == self.widths[step].looped), None
        )
        if best and wider and self.wider_may_pay(best.program):
            best = self.attempt(wider, tolerances, best) or best
        return best and self.needs.design(best.obligation, best.program, tolerances)

    def loosened(self, step: int, loosest: Floats) -> FixedDesign | None:
        """At tolerances just above the closest bounds so far, unless those are too far out."""
        if not (self.closest <= loosest).all():
            return None
        needed = np.minimum([round_up(bound * _ROOM) for bound in self.closest], loosest)
        tolerances = np.where(self.closest <= self.needs.wanted, self.needs.wanted, needed)
        known = self.closest_at.get(
            self.widths[step]
        )  # at other tolerances the planner may not find it again
        return self.at(step, tolerances) or (
            known and self.needs.design(known.obligation, known.program, tolerances)
        )

    def wider_may_pay(self, program: FixedProgram) -> bool:
        """Whether it has a long table, or truncates a product that these targets would sooner keep whole."""
        truncation = self.costs.multiply(32, 32, 32, 0, 16) + self.costs.split()
        truncates = any(term.truncation for term in program.terms if isinstance(term, Product))
        return _has_long_table(program) or (truncates and self.costs.multiply(32, 32, 64, 0, 0) < truncation)

    def _graphs(self, centred: bool) -> list[Graph]:
        """Inputs measured from their minimum are unsigned and cheap; centred ones need fewer bits."""
        anchors: list[Anchor] = [] if centred else ["near" if self.costs.from_zero else "low"]
        if centred or self.needs.graph.products:
            anchors.append("middle")
        if self.needs.sparse:
            anchors.append("trained")
        return [*self.needs.integer_graphs(anchors), *(() if centred else self._precomputed_graphs())]

    def _precomputed_graphs(self) -> Iterator[Graph]:
        """The other forms in which a linear model can read all its coefficients from a cal."""
        needs = self.needs
        low = replace(needs.setting("low", needs.input_steps), precompute_trim=True)
        if not precomputes(needs.model, low) or needs.loops(needs.graph):
            return
        if not needs.model.fleet:
            yield from (lower(needs.model, each) for each in (low, replace(low, anchor="middle")))
        # No bias can make up for the origin of an input whose weight is stored, so the graph itself must.
        origins = [field.step * self._free_origin(*field.counts) for field in needs.inputs]
        if needs.model.body.straight and origins != [field.low for field in needs.inputs]:
            yield lower(needs.model, replace(low, origins=origins))

    def _free_origin(self, low: int, high: int) -> int:
        free = self.costs.origin(low, high)
        return free if abs(free - low) <= _FURTHEST_ORIGIN * (high - low) else low

    def attempt(self, words: WordLengths, tolerances: Floats, best: _Proposed | None) -> _Proposed | None:
        """The cheapest accepted Program over all forms of the model, if it beats `best`."""
        needs, shares = self.needs, self.needs.shares(tolerances).tolist()
        centred = words.looped and not (needs.graph.linear and words.weight_bits > words.value_bits)
        forms = [] if needs.traits.is_lookup else [(graph, words) for graph in self.graphs(centred)]
        if needs.tabled:
            forms.insert(0, (needs.tabled, WordLengths(False, 32, 32, words.sum_bits)))
        for graph, own in forms:
            obligation = needs.obligation(graph)
            excess, sources = partial(self.excess, obligation, own, tolerances), self.sources
            found: Proposal | None
            if len(sources) == len(graph.nodes):
                found = Proposal(sources, 0.0, excess(sources))
            else:
                planner = Planner(
                    obligation,
                    needs.input_steps,
                    needs.output_scales,
                    shares,
                    self.costs,
                    own,
                    sources,
                )
                found = search(planner, excess, best.cost if best else math.inf)
            if not found:
                continue
            proposed = _Proposed(found.cost, obligation, self.program(obligation, own, found.operations))
            bounds = found.excess[: len(tolerances)] * tolerances
            if found.accepted and (best is None or found.cost < best.cost):
                best = proposed
            elif not found.accepted and needs.closer(self.closest, bounds) is bounds:
                self.closest, self.closest_at = bounds, {words: proposed}
        return best

    def excess(
        self, obligation: Obligation, words: WordLengths, tolerances: Floats, operations: Operations
    ) -> Floats:
        """Each of the graph's outputs' bound over its tolerance. A classifier's scores share one."""
        proof = check(obligation, self.program(obligation, words, operations), self.needs.input_errors)
        return np.resize(proof.bounds / tolerances, len(obligation.graph.outputs))

    def program(self, obligation: Obligation, words: WordLengths, operations: Operations) -> FixedProgram:
        inputs, outputs = self.needs.encodings
        return FixedProgram(
            operations, obligation.graph.outputs, inputs, outputs, obligation.classes, words.looped
        )


def _has_long_table(program: FixedProgram) -> bool:
    return any(isinstance(each, Lookup) and len(each.table.knots) > _MANY_SEGMENTS for each in program.nodes)
