"""Finding the cheapest proposal that the checker accepts.

The planner's Lagrange multipliers, one price for each output's error, start high enough to buy every bit
of accuracy. Bisection lowers them until the bounds just meet the tolerances. That leaves a gap, since
choices are discrete, and a greedy pass spends it by lowering the price for one decision at a time.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from mcugen.ir.graph import Curve
from mcugen.ir.operations import Operation
from mcugen.plan import tables
from mcugen.plan.planner import Decision, Planner
from mcugen.support.arrays import Floats

Operations = tuple[Operation, ...]

_CHEAPEST, _DEAREST = 2.0**-2, 2.0**22  # prices of a whole tolerance, in instructions
_BISECTIONS = 7
_HOPELESS = 1.2  # times the cost to beat, for a proposal that is not even accurate enough
_DISCOUNTS = (1 / 2, 1 / 6, 1 / 32)
_GREEDY_EFFORT = 4000  # proposals times terms


@dataclass(frozen=True)
class Proposal:
    operations: Operations
    cost: float
    excess: Floats  # per output, the bound over the tolerance

    @property
    def accepted(self) -> bool:
        return bool((self.excess <= 1).all())


def search(
    planner: Planner, excess: Callable[[Operations], Floats], to_beat: float = math.inf
) -> Proposal | None:
    """The cheapest accepted proposal; failing that, the most accurate one; None if there is none at all.

    A graph that cannot cost less than `to_beat` is given up early.
    """
    prices = _PriceSearch(planner, cache(excess))
    best = prices.most_accurate()
    looped = planner.words.looped
    # In a loop the word lengths fix every term, so only a table leaves anything to trade.
    trades = not looped or any(isinstance(node, Curve) for node in planner.graph.nodes)
    if best is None or not best.accepted or not trades:
        return best
    best, lowest = prices.bisect(best, to_beat)
    return best if looped or lowest is None else prices.spend_the_gap(best, lowest)


@dataclass(frozen=True)
class _PriceSearch:
    planner: Planner
    excess: Callable[[Operations], Floats]

    def attempt(
        self, prices: Floats, discounts: dict[Decision, float], below: float = math.inf
    ) -> Proposal | None:
        proposed = self.planner.propose(prices, discounts)
        if proposed is None or proposed[0] >= below:
            return None
        cost, operations = proposed
        return Proposal(operations, cost, self.excess(operations))

    def everywhere(self, price: float) -> Floats:
        return np.full(len(self.planner.graph.outputs), price)

    def most_accurate(self) -> Proposal | None:
        # A price reaches only the corners of the convex hull of cost and error. For tables those lie far
        # apart, so each table is first held to a share of the tolerance.
        for share in [*tables.SHARES, None] if self.planner.is_lookup else [None]:
            self.planner.allow_tables(share)
            if (best := self.attempt(self.everywhere(_DEAREST), {})) and best.accepted:
                break
        return best

    def bisect(self, best: Proposal, to_beat: float) -> tuple[Proposal, Floats | None]:
        """The cheapest proposal that is accepted, and its prices. None for those if the graph is hopeless."""
        low, high = self.everywhere(_CHEAPEST), self.everywhere(_DEAREST)
        prices = high
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low * high)
            found = self.attempt(middle, {})
            within = found.excess <= 1 if found else np.False_
            low, high = np.where(within, low, middle), np.where(within, middle, high)
            if found and found.accepted and found.cost <= best.cost:
                best, prices = found, middle
            if found and not within.any() and found.cost > _HOPELESS * to_beat:
                return best, None
        return best, prices

    def spend_the_gap(self, best: Proposal, prices: Floats) -> Proposal:
        graph, discounts = self.planner.graph, dict[Decision, float]()
        tries = [(decision, factor) for factor in _DISCOUNTS for decision in self.planner.decisions()]
        effort = graph.term_count + 4 * len(graph.products) + 8  # of one proposal
        for decision, factor in tries[: _GREEDY_EFFORT // effort]:
            trial = {**discounts, decision: factor}
            found = self.attempt(prices, trial, below=best.cost)
            if found and found.accepted:
                best, discounts = found, trial
        return best
