"""Batch gradient descent from theta = 0, and the cost of a linear model. `logistic.py` has the other cost."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model import Layers
from mcugen.model.basis import rescale
from mcugen.support.arrays import Flags, Floats
from mcugen.support.decimals import roughly
from mcugen.support.progress import progress
from mcugen.training.estimators.least_squares import Factor
from mcugen.training.options import TrainOptions

AGREEMENT = 1e-5
_STRIDE = 256  # iterations whose costs are worked out together
_TEXTBOOK_ITERATIONS = 100_000
_WORK = 2e10  # multiplications that a run may take unless --iterations asks for more

Ending = Literal["converged", "epsilon", "iterations", "diverged"]


@dataclass(frozen=True)
class DescentRun:
    alpha: float
    costs: Floats  # from the initial cost on
    theta: Floats
    ending: Ending  # "converged" only where theta agrees with the exact solver's

    @property
    def iterations(self) -> int:
        return len(self.costs) - 1


@dataclass(frozen=True)
class Descent:
    runs: tuple[DescentRun, ...]
    best: DescentRun
    exact: Layers  # the exact solver's fit
    lowest_cost: float
    safe_alpha: float  # a rate to advise: quick, and well short of diverging


class Diverged(McugenError):
    """No run settled. Their costs are still worth drawing."""

    def __init__(self, message: str, runs: tuple[DescentRun, ...] = ()) -> None:
        super().__init__(message)
        self.runs = runs


class CostFunction(ABC):
    """J as a function of theta, and where its lowest point is."""

    lowest: Floats
    curvatures: Floats  # there, from the largest down
    axes: Floats  # a row for each of those
    steepest: float  # no curvature is larger, anywhere
    work: int  # the multiplications of one iteration

    @abstractmethod
    def gradient(self, theta: Floats) -> Floats: ...

    @abstractmethod
    def costs(self, thetas: Floats) -> Floats: ...

    @abstractmethod
    def agree(self, thetas: Floats, margin: float = 1.0) -> Flags:
        """Whether each theta is within `margin` times AGREEMENT of the lowest point."""

    def within_reach(self, alpha: float, iterations: int) -> bool:
        """Each step shrinks the error along an axis by 1 - alpha * curvature, so the end can be foreseen."""
        along = self.axes @ self.lowest.reshape(self.axes.shape[1], -1)
        left = self.axes.T @ ((1 - alpha * self.curvatures[:, None]) ** iterations * along)
        return bool(self.agree((self.lowest - left.reshape(self.lowest.shape))[None])[0])


class SquaredError(CostFunction):
    """J = |X theta - y|^2 / 2m.

    The gradient is X'X theta / m - X'y / m. Both products are formed once, so an iteration costs the same for
    any number of rows.
    """

    def __init__(self, factor: Factor, solved: Layers, rank: int) -> None:
        exact = np.array(solved.layers[0].theta).T
        self.factor, self.work = factor, len(exact) * exact.size
        self.gram = factor.x.T @ factor.x / factor.rows
        self.moment = factor.x.T @ factor.y / factor.rows
        _, singular, vt = np.linalg.svd(factor.x, full_matrices=False)
        self.curvatures, self.axes = singular[:rank] ** 2 / factor.rows, vt[:rank]
        self.steepest = float(self.curvatures.max(initial=0))
        # Along a flat direction, which collinear terms make, descent stays at zero.
        self.lowest = exact if rank == len(exact) else self.axes.T @ (self.axes @ exact)
        # Theta and the coefficients in the data's units must both agree, each relative to its own size.
        # One that should be zero is measured against the others.
        to_units = rescale(np.eye(len(exact)), factor.basis, factor.basis.unscaled()).T
        self._views = np.vstack([np.eye(len(exact)), to_units])
        size = np.abs(self.lowest)
        floor = np.ones_like(size) * (1e-6 * size[1:].max(axis=0) + 1e-8 * size.max(axis=0))
        self._allowed = AGREEMENT * np.maximum(np.abs(self._views @ self.lowest), np.abs(self._views) @ floor)

    def gradient(self, theta: Floats) -> Floats:
        return self.gram @ theta - self.moment

    def costs(self, thetas: Floats) -> Floats:
        residuals = self.factor.x @ thetas - self.factor.y
        return np.asarray((residuals**2).sum(axis=(1, 2)) / (2 * self.factor.rows))

    def agree(self, thetas: Floats, margin: float = 1.0) -> Flags:
        errors = np.abs(self._views @ (thetas - self.lowest))
        return np.asarray((errors <= margin * self._allowed).all(axis=(1, 2)))


def descend(cost_function: CostFunction, solved: Layers, options: TrainOptions) -> Descent:
    """A run for each learning rate. `solved` is the exact solver's fit."""
    if not cost_function.steepest > 1e-300:
        raise McugenError("Every term is zero, or too small for floating point, so the cost has no slope.")
    steepest, flattest = cost_function.steepest, float(cost_function.curvatures[-1])
    # The first is the fastest rate; the second keeps well short of 2 / steepest, where descent diverges.
    own_rate = min(2 / (steepest + flattest), 1.8 / steepest)
    most = _TEXTBOOK_ITERATIONS if options.textbook else limits.ITERATIONS
    most = options.iterations or min(most, max(1000, int(_WORK / cost_function.work)))
    runs: tuple[DescentRun, ...] = ()
    if options.textbook or cost_function.within_reach(own_rate, most):
        runs = tuple(_run(cost_function, alpha, most, options) for alpha in options.alpha or [own_rate])
    if not options.textbook and not (runs and runs[0].ending == "converged"):
        advice = (
            "Use --scaler zscore, which evens out the inputs' sizes, or --solver normal."
            if options.scaler != "zscore"
            else "--scaler zscore is the best scaler here, but the terms are nearly collinear. "
            "Use --solver normal, a lower --degree, fewer inputs, or some --l2."
        )
        ratio = min(1e300, steepest / max(flattest, 1e-300))
        raise McugenError(
            f"Gradient descent cannot reach the exact coefficients in {most:,} iterations with --scaler "
            f"{options.scaler}: the cost is {roughly(ratio, 2)} times steeper in one "
            f"direction than in another. {advice} Nothing was saved."
        )
    safe = float(f"{1 / steepest:.1g}")  # rounding adds at most a half, and descent diverges from twice this
    stable = [run for run in runs if run.ending != "diverged"]
    if not stable:
        scaler = "" if options.scaler == "zscore" else " --scaler zscore allows larger steps."
        raise Diverged(
            f"Gradient descent diverges with --alpha {','.join(f'{run.alpha:g}' for run in runs)}: each step "
            "overshoots, so the cost rises or oscillates. Use a smaller alpha, such as "
            f"--alpha {safe:g}, or leave it out.{scaler} No model was saved.",
            runs,
        )
    converged = [run for run in stable if run.ending == "converged"]
    if converged:
        best = min(converged, key=lambda run: (run.iterations, run.costs[-1]))
    else:
        best = min(stable, key=lambda run: run.costs[-1])
    return Descent(runs, best, solved, float(cost_function.costs(cost_function.lowest[None])[0]), safe)


def _run(cost_function: CostFunction, alpha: float, most: int, options: TrainOptions) -> DescentRun:
    diverges = alpha >= (2 - 1e-9) / cost_function.curvatures[0]
    most = min(most, _STRIDE) if diverges else most
    theta = np.zeros_like(cost_function.lowest)
    history = [cost_function.costs(theta[None])]
    ending: Ending = "iterations"
    with progress(f"Descending with alpha {alpha:g}") as advance, np.errstate(all="ignore"):
        for done in range(0, most, _STRIDE):
            thetas = np.empty((min(_STRIDE, most - done), *theta.shape))
            for step in range(len(thetas)):
                thetas[step] = theta = theta - alpha * cost_function.gradient(theta)
            costs = cost_function.costs(thetas)
            if diverges:
                stop = ~(costs < 100 * history[0][0])  # enough of the curve to draw
            elif options.epsilon is not None:
                stop = -np.diff(costs, prepend=history[-1][-1]) <= options.epsilon
            else:
                stop = cost_function.agree(thetas, margin=0.1) & (options.iterations is None)
            last = int(stop.argmax()) if stop.any() else len(costs) - 1
            theta = thetas[last]
            history.append(costs[: last + 1])
            advance(len(costs))
            if stop.any():
                ending = "epsilon"
                break
    if diverges:
        ending = "diverged"
    elif cost_function.agree(theta[None])[0]:
        ending = "converged"
    return DescentRun(alpha, np.concatenate(history), theta, ending)
