"""Planning a float header: the cheapest form of the model that costs no accuracy worth having."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcugen.check import Obligation, check, exact_ranges
from mcugen.ir.graph import Apply, Curve, Graph, Node, Read
from mcugen.ir.operations import ForestSum, ScaledLookup
from mcugen.ir.program import FloatProgram, in_float32
from mcugen.plan.costs import Costs
from mcugen.plan.float_tables import FloatTables
from mcugen.plan.tables import SHARES
from mcugen.plan.trees import with_tallies
from mcugen.spec.design import FixedDesign, FloatDesign
from mcugen.spec.floating import FloatRequirements
from mcugen.spec.requirements import Requirements
from mcugen.spec.sensitivity import gains
from mcugen.support.arrays import Floats

_NEGLIGIBLE = 0.1  # of the tolerance
_NEARLY_AS_GOOD = 4  # times the best bound


class _Form(NamedTuple):
    work: float
    bounds: Floats
    obligation: Obligation
    program: FloatProgram


def plan_float(needs: FloatRequirements) -> FloatDesign:
    chosen, best = _choose(needs, needs.wanted)
    if not (best <= needs.loosest).all():
        raise needs.refusal(best)
    return needs.float_design(chosen.obligation, chosen.program, np.maximum(needs.wanted, best))


def with_float_entry(needs: Requirements, design: FixedDesign) -> FixedDesign:
    """Give predict_float a FloatProgram of its own, if rounding readings to the fields costs too much."""
    tolerances = np.array(design.tolerances)
    # Rounding can take a reading across a tree's threshold, and so to another leaf than the model's.
    through_fields = np.full(len(tolerances), np.inf) if needs.traits.discontinuous else design.float_bounds
    if (through_fields <= tolerances).all():
        return design
    chosen, _ = _choose(needs, tolerances)
    if (chosen.bounds / tolerances).max() >= (through_fields / tolerances).max():
        return design
    return replace(design, real=needs.float_design(chosen.obligation, chosen.program, tolerances))


def _choose(needs: Requirements, wanted: Floats) -> tuple[_Form, Floats]:
    """The form to use, and the best bounds of any."""
    # A table is the only way to compute a spline, and is cheaper than the C library's functions.
    calls = needs.options.max_error and any(isinstance(node, Apply) for node in needs.graph.nodes)
    if needs.tabled and (calls or needs.traits.is_lookup):
        form = _tabled(needs, needs.tabled, wanted)
        if (form.bounds <= wanted).all() or needs.traits.is_lookup:
            return form, form.bounds
    forms: list[_Form] = []
    for graph in needs.graphs(["zero", "middle", "trained"]):
        forms.append(_form(needs, graph, with_tallies(needs, graph, wanted)))
        if (forms[0].bounds <= wanted * _NEGLIGIBLE).all() and not needs.sparse:
            break
    best = needs.closer(*(form.bounds for form in forms))
    enough = np.minimum(np.maximum(wanted * _NEGLIGIBLE, best * _NEARLY_AS_GOOD), np.maximum(wanted, best))
    return min((form for form in forms if (form.bounds <= enough).all()), key=lambda form: form.work), best


def _tabled(needs: Requirements, graph: Graph, wanted: Floats) -> _Form:
    """For a graph whose curves each give one output: ever finer tables, until they keep the tolerances."""
    values = exact_ranges(graph, needs.spans).values
    slopes, (low, high) = gains(graph, values)[0], needs.spans[0]
    costs = Costs([chip.target for chip in needs.options.chips], needs.options.optimize == "size")
    curves = [(node_id, node) for node_id, node in enumerate(graph.nodes) if isinstance(node, Curve)]
    choices = [
        FloatTables(curve, high - low, values[node_id], slope, tolerance, costs)
        for (node_id, curve), slope, tolerance in zip(curves, slopes, wanted, strict=True)
    ]
    forms: list[_Form] = []
    for share in SHARES:
        nodes: list[Node | ScaledLookup] = list(in_float32(graph))
        for (node_id, curve), choice, tolerance in zip(curves, choices, wanted, strict=True):
            nodes[node_id] = choice.within(share * tolerance) or curve  # which the checker rejects
        forms.append(_form(needs, graph, nodes))
        if (forms[-1].bounds <= wanted).all():
            break
    return min(forms, key=lambda form: (form.bounds / wanted).max())


def _form(needs: Requirements, graph: Graph, nodes: Sequence[Node | ScaledLookup | ForestSum]) -> _Form:
    obligation = needs.obligation(graph)
    looped = needs.loops(graph) and graph is not needs.tabled
    program = FloatProgram(tuple(nodes), graph.outputs, obligation.spans, needs.classes, looped)
    subtractions = sum(isinstance(node, Read) and bool(node.origin) for node in graph.nodes)
    return _Form(
        graph.term_count + subtractions / 2, np.array(check(obligation, program).bounds), obligation, program
    )
