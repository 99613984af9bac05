"""Rows that show a constant which few random rows would. The self-test stores them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcugen.ir.operations import Accumulate
from mcugen.ir.program import FixedProgram
from mcugen.ir.trees import IntegerForest
from mcugen.spec.design import Design, FixedDesign
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.verification.branch_rows import keys_in
from mcugen.verification.entry_points import Arguments
from mcugen.verification.samples import Domain

_POOL = 20_000  # random rows, among which the rare ones are sought
_POOL_TERMS = 20_000_000  # a larger model has a smaller pool
_STRETCH = 1.001  # of each input, from its low end: a scale that is slightly wrong


def rare_rows(
    design: Design, domain: Domain, tried: Arguments, counts: list[int], forest: IntegerForest | None
) -> Arguments:
    """For each rare event that `tried` lacks, the first random row that has it. `counts` are a cal's."""
    pool = domain.uniform(min(_POOL, _POOL_TERMS // design.model.body.size + 1))
    tried = tried[domain.inside(tried).all(axis=1)]
    x = np.concatenate([tried, pool])
    scores = design.model.scores(domain.real(x))
    events = list(_each_class(scores, design.bounds[0]) if design.contract.classes else _extremes(scores))
    if isinstance(design, FixedDesign):
        events += _at_limits(design.program, np.hstack([x, np.tile(counts, (len(x), 1)).astype(np.int64)]))
    elif not design.contract.classes:
        events += _steepest(design, domain, x, scores)
    if forest and forest.stops:
        events += _overturned_leads(forest, keys_in(design, x))
    firsts = {int(each.argmax()) for each in events}
    return x[sorted(first for first in firsts if first >= len(tried))]


def _each_class(scores: Floats, margin: float) -> Iterator[Flags]:
    """Its narrowest win and its narrowest loss that are not within the margin."""
    for k, own in enumerate(scores.T):
        lead = own - np.delete(scores, k, axis=1).max(axis=1)
        yield _greatest(-lead, among=lead > margin)
        yield _greatest(lead, among=lead < -margin)


def _extremes(outputs: Floats) -> Iterator[Flags]:
    """An output's clamp shows only there."""
    return (column == end for column in outputs.T for end in (column.min(), column.max()))


def _steepest(design: Design, domain: Domain, x: Arguments, scores: Floats) -> Iterator[Flags]:
    """Where a wrong scale moves each output most. A float answer must move past its bound to be seen."""
    model, limits = design.model, design.contract.output_limits(design.model)
    stretched = np.minimum(domain.low + (x - domain.low) * _STRETCH, domain.high)
    before, after = (np.clip(each, *limits) for each in (scores, model.scores(domain.real(stretched))))
    return (moved == moved.max() for moved in abs(after - before).T)


def _at_limits(program: FixedProgram, x: Integers) -> Iterator[Flags]:
    """For each limit of a sum, a row that is past it and the row that comes closest. A ReLU needs neither."""
    values = program.values(x)
    for node in program.nodes:
        if isinstance(node, Accumulate) and (node.low or node.high):
            total = replace(node, low=None, high=None).apply(x, values)
            for limit, outward in ((node.low, -1), (node.high, 1)):
                if limit is not None:
                    beyond = outward * (total - limit)
                    yield beyond > 0
                    yield _greatest(beyond, among=beyond < 0)


def _overturned_leads(forest: IntegerForest, keys: Integers) -> Iterator[Flags]:
    """At each early stop, a class's greatest lead that the later trees overturn. Stopping there is wrong."""

    def scores_after(count: int) -> list[Integers]:
        sums = list(IntegerForest(forest.trees[:count], forest.starts).totals(keys).T)
        return sums if len(sums) > 1 else [-sums[0], sums[0]]

    winners = np.argmax(scores_after(len(forest.trees)), axis=0)
    for stop in forest.stops:
        for k, score in enumerate(scores_after(stop)):
            yield _greatest(score, among=winners != k)


def _greatest(values: Integers | Floats, among: Flags) -> Flags:
    return np.asarray(among & (values == values.max(where=among, initial=values.min())))
