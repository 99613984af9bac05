"""Fitting a ReLU network's weights, by SciPy's L-BFGS on a gradient in float32.

scikit-learn's MLP minimises the same cost in the same way, and takes over twice as long.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcugen.model.layers import Layer, layer
from mcugen.support.arrays import Floats
from mcugen.training.dataset.rows import thinning

_STEPS = 500
_STARTS, _TRIAL_ROWS, _TRIAL_STEPS = 6, 2000, 40
_FIRST_ROWS = 20_000  # a longer table's fit begins on this many
_LAST_WORK = 4_000_000  # rows times steps, for its end on all of them

_Singles = NDArray[np.float32]


class _Views(NamedTuple):
    """One layer's part of the weights and of their gradient."""

    biases: _Singles
    gains: _Singles
    slopes: Floats
    zeros: _Singles  # np.maximum is three times as quick against an array as against a number


class Network:
    """The cost of a network's weights on some rows: their mean loss, plus the weights' decay."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        shares: Floats | None,
        hidden: Sequence[int],
        classes: int,
        l2: float | None,
    ) -> None:
        """`x` and a regression's `y` are z-scores. A classifier's `y` is each row's class."""
        self.given = x, y, shares, hidden, classes, l2
        if classes > 2:
            y = (y == np.arange(classes)).astype(np.float64)
        # A column for each row, so that NumPy's inner loops are the long ones.
        self.x, self.y = (np.ascontiguousarray(each.T, np.float32) for each in (x, y))
        shares = np.ones(len(x)) if shares is None else shares
        self.shares = (shares / shares.sum()).astype(np.float32)
        self.classes = classes
        self.shapes = [
            (above, 1 + below) for below, above in itertools.pairwise([len(self.x), *hidden, len(self.y)])
        ]
        ends = itertools.accumulate((a * b for a, b in self.shapes), initial=0)
        self.spans = list(itertools.starmap(slice, itertools.pairwise(ends)))  # of each layer's weights
        # A fit's time is mostly that of NumPy's calls, so whatever can be is made once.
        self.weights, self.gradient = np.empty(self.spans[-1].stop, np.float32), np.empty(self.spans[-1].stop)
        self.wide_shares = self.shares.astype(np.float64)
        zeros = np.zeros((max(hidden), len(x)), np.float32)
        self.layers = [
            _Views(theta[:, :1], theta[:, 1:], slopes, zeros[: len(theta)])
            for theta, slopes in zip(self._thetas(self.weights), self._thetas(self.gradient), strict=True)
        ]
        # Small weights keep the header's proven bound tight. A short table gets less of that.
        self.decay = (min(0.1, len(x) / 10_000) if l2 is None else l2) / len(x)

    def best_seed(self) -> int:
        """From some starts the neurons die early, and the network never recovers. A short trial shows it."""
        few = self._thinned(_TRIAL_ROWS)
        return min(range(_STARTS), key=lambda seed: few.cost(few._descend(few._start(seed), _TRIAL_STEPS)))

    def fit(self, seed: int, steps: int | None) -> list[Layer]:
        first = self._thinned(_FIRST_ROWS)
        weights = first._descend(self._start(seed), steps or _STEPS)
        if first is not self:
            weights = self._descend(weights, steps or _LAST_WORK // len(self.shares) + 1)
        *hidden, last = self._thetas(weights)
        return [*(layer(theta, "relu") for theta in hidden), layer(last)]

    def cost(self, weights: Floats) -> float:
        """It leaves its gradient in `self.gradient`, by back-propagation."""
        self.weights[:] = weights
        values = [self.x]
        for each in self.layers:
            values.append(total := np.dot(each.gains, values[-1]))
            total += each.biases
            if each is not self.layers[-1]:
                np.maximum(total, each.zeros, out=total)
        losses, error = self._losses(values.pop())
        error *= self.shares
        cost = float(np.dot(losses.astype(np.float64), self.wide_shares))
        for each in reversed(self.layers):
            below = values.pop()
            cost += self.decay / 2 * float(np.vdot(each.gains, each.gains))
            each.slopes[:, 0] = np.add.reduce(error, axis=1)
            each.slopes[:, 1:] = np.dot(error, below.T) + self.decay * each.gains
            if values:
                error = np.dot(each.gains.T, error)
                error *= below > 0
        return cost

    def _losses(self, scores: _Singles) -> tuple[_Singles, _Singles]:
        """Each row's squared error or cross-entropy, and its derivative by each score."""
        if not self.classes:
            error = scores - self.y
            return np.add.reduce(error * error) / 2, error
        # Two classes have one score, which is the second's less the first's.
        total = np.logaddexp(0, scores[0]) if self.classes == 2 else _log_sum_exp(scores)
        return total - (scores * self.y).sum(axis=0), np.exp(scores - total) - self.y

    def _descend(self, weights: Floats, steps: int) -> Floats:
        from scipy.optimize import fmin_l_bfgs_b

        def gradient(_: Floats) -> Floats:
            """L-BFGS-B asks for it after the cost of the same weights."""
            return self.gradient.copy()

        with np.errstate(all="ignore"):  # a line search may try weights that overflow, and then steps back
            found = fmin_l_bfgs_b(self.cost, weights, gradient, maxiter=steps, maxfun=20 * steps, pgtol=1e-6)
        return np.asarray(found[0])

    def _start(self, seed: int) -> Floats:
        """Glorot and Bengio's uniform draw."""
        random = np.random.default_rng(seed)
        return np.concatenate(
            [random.uniform(-1, 1, a * b) * np.sqrt(6 / (a + b - 1)) for a, b in self.shapes]
        )

    def _thetas(self, weights: NDArray[Any]) -> list[NDArray[Any]]:
        """A view of each layer: a row for each neuron, its bias first."""
        return [weights[span].reshape(shape) for span, shape in zip(self.spans, self.shapes, strict=True)]

    def _thinned(self, most: int) -> "Network":
        x, y, shares, hidden, classes, l2 = self.given
        if len(x) <= most:
            return self
        kept = thinning(len(x), most)
        return Network(x[kept], y[kept], None if shares is None else shares[kept], hidden, classes, l2)


def _log_sum_exp(scores: _Singles) -> _Singles:
    most = scores.max(axis=0)
    return np.asarray(most + np.log(np.exp(scores - most).sum(axis=0)))
