"""Logistic regression by gradient descent, on J = (sum of the rows' cross-entropies + l2 |theta|^2 / 2) / m.

That is the cost which the exact solver minimises, so its penalty is on the weights of z-scores, whatever the
scaler. Two classes have one score, and more have a softmax.
"""

from dataclasses import dataclass, replace

import numpy as np

from mcugen import limits
from mcugen.model import Layers
from mcugen.model.basis import rescale
from mcugen.model.layers import layer
from mcugen.support.arrays import Flags, Floats
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.estimators.base import Fit
from mcugen.training.estimators.descent import AGREEMENT, CostFunction, descend
from mcugen.training.estimators.learners import Learner
from mcugen.training.estimators.scaling import feature_statistics, feature_values, layers_body, make_basis

_NEWTON_STEPS = 4  # from the exact solver's answer, whose own tolerance is looser than AGREEMENT
_WORK_OF_A_SCORE = 40  # its exponential and its logarithm, in multiplications


@dataclass(frozen=True, kw_only=True)
class LogisticDescent(Learner):
    """The exact solver is cross-validated, and the descent gives the model."""

    def fit(self, rows: Rows) -> Fit:
        exact = replace(self.options, solver=None, alpha=(), iterations=None, epsilon=None)
        return replace(Learner.fit(replace(self, options=exact), rows), estimator=self)

    def fit_all(self, dataset: Dataset, on_sample: Fit) -> Fit:
        solved, rows, scaler = super().fit_all(dataset, on_sample), dataset.rows, self.options.scaler
        assert isinstance(solved.body, Layers)
        exact = np.array(solved.body.layers[0].theta).T
        limits.check(exact.size, limits.DESCENT_WEIGHTS, "weights for a logistic --solver gd")
        statistics = feature_statistics(self.features, [rows.x])
        chosen, zscores = (make_basis(each, statistics, self.terms, True) for each in (scaler, "zscore"))
        weights = self.weights(rows)
        cost_function = _CrossEntropy(
            chosen.design(feature_values(self.features, rows.x)),
            np.eye(len(dataset.labels))[rows.y[:, 0].astype(np.int64)],
            np.ones(len(rows)) if weights is None else weights,
            rescale(np.eye(len(exact)), chosen, zscores).T,
            self.options.l2 or 1,
            exact,
        )
        descent = descend(cost_function, solved.body, self.options)
        body = layers_body(self.features, scaler, chosen, [layer(descent.best.theta.T)])
        return replace(solved, body=body, descent=descent)


class _CrossEntropy(CostFunction):
    """`truth` has a column for each class, and `to_zscores` turns theta into the weights of z-scores."""

    def __init__(
        self, x: Floats, truth: Floats, weights: Floats, to_zscores: Floats, l2: float, exact: Floats
    ) -> None:
        self.x, self.shares, self.to_zscores = x, weights / len(x), to_zscores
        self.scores = exact.shape[1]
        self.truth = np.ascontiguousarray(truth.T[-self.scores :])  # classes run down, which is quicker
        self.penalty = l2 / len(x) * to_zscores[1:].T @ to_zscores[1:]
        self.work = len(x) * self.scores * (3 * len(exact) + _WORK_OF_A_SCORE)
        # A probability's slope is at most 1/4, or 1/2 under a softmax.
        bound = (x.T * self.shares) @ x / (4 if self.scores == 1 else 2) + self.penalty
        self.steepest = float(np.linalg.eigvalsh(bound)[-1])
        self.lowest = exact
        for _ in range(_NEWTON_STEPS):
            step = np.linalg.solve(self._hessian(self.lowest), self.gradient(self.lowest).ravel())
            self.lowest = self.lowest - step.reshape(exact.shape)
        curvatures, axes = np.linalg.eigh(self._hessian(self.lowest))
        self.curvatures, self.axes = curvatures[::-1], axes.T[::-1]

    def gradient(self, theta: Floats) -> Floats:
        misses = (self._probabilities(theta) - self.truth) * self.shares
        return (misses @ self.x).T + self.penalty @ theta

    def costs(self, thetas: Floats) -> Floats:
        return np.array(list(map(self._cost, thetas)))

    def agree(self, thetas: Floats, margin: float = 1.0) -> Flags:
        """Log-odds have one scale, so each weight is measured against the largest."""
        allowed = margin * AGREEMENT * max(abs(self.to_zscores @ self.lowest).max(), 1.0)
        return np.asarray((abs(self.to_zscores @ (thetas - self.lowest)) <= allowed).all(axis=(1, 2)))

    def _cost(self, theta: Floats) -> float:
        scores = theta.T @ self.x.T
        losses = self._log_total(scores) - (self.truth * scores).sum(axis=0)
        return float(losses @ self.shares + (theta * (self.penalty @ theta)).sum() / 2)

    def _probabilities(self, theta: Floats) -> Floats:
        scores = theta.T @ self.x.T
        return np.exp(scores - self._log_total(scores))

    def _log_total(self, scores: Floats) -> Floats:
        """log(sum(exp(score))) over the classes. Of two classes, the first's score is zero."""
        first = 0.0 if self.scores == 1 else -np.inf
        best = scores.max(axis=0, initial=first)
        total: Floats = best + np.log(np.exp(scores - best).sum(axis=0) + np.exp(first - best))
        return total

    def _hessian(self, theta: Floats) -> Floats:
        """Over theta's entries, row by row."""
        p, (terms, scores) = self._probabilities(theta), theta.shape
        hessian = np.empty((terms, scores, terms, scores))
        for j, k in np.ndindex(scores, scores):
            slopes = p[j] * ((j == k) - p[k]) * self.shares
            hessian[:, j, :, k] = (self.x.T * slopes) @ self.x + (j == k) * self.penalty
        if scores > 1:
            # Adding one row of weights to every class changes no probability, and descent never goes
            # that way. Giving those directions a middling curvature makes the matrix invertible.
            same = np.eye(terms)[:, None, :, None] / scores
            hessian += same * np.einsum("ijij", hessian) / theta.size
        return hessian.reshape(theta.size, theta.size)
