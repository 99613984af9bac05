"""From a Model to a graph, by exact algebra. Kinds of model end here."""

from dataclasses import dataclass, replace
from fractions import Fraction

from mcugen.ir.graph import Graph, Sum, Term
from mcugen.lower.calibration import lower_precomputed, precomputes, with_trim
from mcugen.lower.curves import as_curves, lower_piecewise, with_inverses
from mcugen.lower.layers import lower_layers
from mcugen.lower.setting import Anchor, Setting
from mcugen.lower.trees import lower_trees
from mcugen.model import Model, Piecewise, Trees

__all__ = ["Anchor", "Setting", "Traits", "lower", "lower_to_curves", "traits"]


@dataclass(frozen=True)
class Traits:
    """What later stages need to know of a model's kind."""

    sparse: bool = False  # moving the origins would bring back products that the fit had dropped
    bound_is_loose: bool = (
        False  # its bound is far above its real error, since its neurons cannot all err at once
    )
    smooth: bool = True  # one table of polynomials can follow it
    discontinuous: bool = False  # it jumps at thresholds, so no rounding of a reading is a small error
    is_lookup: bool = False  # its graph is one curve for each output, and it has no other form


def traits(model: Model) -> Traits:
    body = model.body
    if isinstance(body, Trees):
        return Traits(smooth=False, discontinuous=True)
    if isinstance(body, Piecewise):
        return Traits(is_lookup=True)
    weights = list(zip(*body.layers[0].theta, strict=True))[1:]
    return Traits(
        sparse=body.degree > 1 and not all(map(any, weights)),
        bound_is_loose=len(body.layers) > 1,
        smooth=not any(layer.activation == "relu" for layer in body.layers),
    )


def lower(model: Model, setting: Setting) -> Graph:
    if setting.calibration and model.linear and precomputes(model, setting):
        curved = any(model.inverses)  # a trim comes after the inverse, so it cannot be merged in
        graph = lower_precomputed(model, model.linear, setting, setting.calibration, trimmed=not curved)
        if curved:
            return _finished(with_inverses(model, graph, tabled=bool(setting.steps)), setting)
        return _saturated(graph, setting)
    if isinstance(model.body, Piecewise):
        whole = with_inverses(model, lower_piecewise(model.body), tabled=False)
        return _finished(as_curves(model, whole, setting.spans[0]), setting)
    if isinstance(model.body, Trees):
        return _finished(lower_trees(model, model.body, setting), setting)
    graph = lower_layers(model, model.body, setting)
    return _finished(with_inverses(model, graph, tabled=bool(setting.steps)), setting)


def lower_to_curves(model: Model, setting: Setting) -> Graph | None:
    """A smooth model of one input as one curve per output, so that a table can compete."""
    if len(model.inputs) > 1 or not traits(model).smooth or model.fleet:
        return None
    if traits(model).is_lookup:
        return lower(model, setting)
    whole = lower(model, replace(setting, anchor="middle", steps=None, clamps=(), calibration=None))
    return _finished(as_curves(model, whole, setting.spans[0]), setting)


def _finished(graph: Graph, setting: Setting) -> Graph:
    """The trim comes first, so that a clamp holds whatever the trim."""
    return _saturated(with_trim(graph, setting.calibration) if setting.calibration else graph, setting)


def _saturated(graph: Graph, setting: Setting) -> Graph:
    """Hold the outputs within their clamps. Only a sum has limits, so another node gets a sum after it."""
    nodes, outputs = list(graph.nodes), list(graph.outputs)
    for k, clamp in enumerate(setting.clamps):
        if clamp is None:
            continue
        node = nodes[outputs[k]]
        if not isinstance(node, Sum) or node.low is not None or graph.users[outputs[k]]:
            node = Sum(Fraction(0), (Term(Fraction(1), outputs[k]),))
            nodes.append(node)
            outputs[k] = len(nodes) - 1
        nodes[outputs[k]] = replace(node, low=clamp[0], high=clamp[1])
    return Graph(tuple(nodes), tuple(outputs))
