"""The weighted sums that scikit-learn fits: logistic regression, a linear SVM and a ReLU network."""

import itertools
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers.estimators import layers_of
from mcugen.model.basis import rescale
from mcugen.model.layers import layer
from mcugen.model.polynomial import Monomial
from mcugen.model.records import Probability
from mcugen.support.arrays import Floats
from mcugen.training.dataset import SEED, Dataset, Rows
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.estimators.scaling import (
    check_rescaled,
    feature_statistics,
    feature_values,
    layers_body,
    make_basis,
)
from mcugen.training.estimators.threads import one_thread
from mcugen.training.options import TrainOptions

_HIDDEN = (16,)
_STARTS, _TRIAL_ROWS, _TRIAL_STEPS = 6, 2000, 40
_FULL_BATCH_ROWS = 20_000  # above this, a network learns faster from small batches


@dataclass(frozen=True, kw_only=True)
class Learner(Estimator):
    terms: tuple[Monomial, ...]
    options: TrainOptions
    seed: int = SEED

    @classmethod
    def of(cls, dataset: Dataset, terms: tuple[Monomial, ...], options: TrainOptions) -> "Learner":
        roles = dataset.roles
        learner = cls(
            kind=options.model,
            features=roles.features,
            classify=roles.classify,
            balanced=options.balanced,
            terms=terms,
            options=options,
        )
        sizes = [len(terms), *learner.hidden, len(dataset.labels or roles.targets)]
        weights = sum((below + 1) * above for below, above in itertools.pairwise(sizes))
        limits.check(weights, limits.WEIGHTS, "weights")
        limits.check(
            dataset.count * len(terms), limits.LEARNER_CELLS, f"rows times terms for --model {options.model}"
        )
        if options.model != "mlp" and options.l2 is not None and not 1e-9 <= options.l2 <= 1e9:
            raise McugenError(
                f"--model {options.model} needs an --l2 from 1e-9 to 1e9; outside that, it may never settle."
            )
        return learner._well_started(dataset.sample) if learner.hidden else learner

    @property
    def hidden(self) -> tuple[int, ...]:
        return (self.options.hidden or _HIDDEN) if self.kind == "mlp" else ()

    @property
    def size(self) -> tuple[float, ...]:
        return (sum(self.hidden),)

    @property
    def probability(self) -> Probability:
        return None if self.kind == "svm" else "softmax"

    def fit(self, rows: Rows) -> Fit:
        """The fit is always made on z-scores, of the targets too, and then converted to the chosen scaler."""
        statistics, features = (
            feature_statistics(self.features, [rows.x]),
            feature_values(self.features, rows.x),
        )
        basis, chosen = (
            make_basis(scaler, statistics, self.terms, intercept=True)
            for scaler in ("zscore", self.options.scaler)
        )
        learnt = self._learnt(rows)
        layers = list(layers_of(learnt))
        if not self.classify:
            theta = np.array(layers[-1].theta) * _size(rows.y)[:, None]
            theta[:, 0] += rows.y.mean(axis=0)
            layers[-1] = layer(theta)
        theta, few = rescale(layers[0].theta, basis, chosen), features[:: len(rows) // 500 + 1]
        expected = basis.design(few) @ np.transpose(layers[0].theta)
        check_rescaled(chosen.design(few), theta, expected, self.options.scaler)
        layers[0] = layer(theta, layers[0].activation)
        fit = Fit(self, rows, layers_body(self.features, self.options.scaler, chosen, layers))
        if self.hidden or np.max(learnt.n_iter_) < learnt.max_iter:
            return fit
        unsettled = (
            f"The fit had not converged after {learnt.max_iter:,} iterations. Raise --iterations or --l2."
        )
        return replace(fit, warnings=(unsettled,))

    def _well_started(self, sample: Rows) -> "Learner":
        """From some starts the neurons die early, and the network never recovers. A short trial shows it."""
        rows = sample.thinned(_TRIAL_ROWS)
        starts = [replace(self, seed=seed) for seed in range(_STARTS)]
        return min(starts, key=lambda start: start._learnt(rows, max_iter=_TRIAL_STEPS).loss_)

    def _learnt(self, rows: Rows, **settings: int) -> Any:
        """scikit-learn's estimator, fitted to z-scores."""
        estimator = self._network(len(rows)) if self.hidden else self._linear()
        from sklearn.exceptions import ConvergenceWarning

        basis = make_basis("zscore", feature_statistics(self.features, [rows.x]), self.terms, intercept=True)
        x = basis.design(feature_values(self.features, rows.x))[:, 1:]
        y = rows.y.astype(np.int64) if self.classify else (rows.y - rows.y.mean(axis=0)) / _size(rows.y)
        weighing = {} if (weights := self.weights(rows)) is None else {"sample_weight": weights}
        if (
            weighing and self.hidden
        ):  # a network takes no weights before scikit-learn 1.7, so rare rows repeat
            shares = weighing.pop("sample_weight")
            times = np.rint(shares / shares.min()).astype(np.int64)
            x, y = x.repeat(times, axis=0), y.repeat(times, axis=0)
        with warnings.catch_warnings(), one_thread(self.kind):
            warnings.simplefilter("ignore", ConvergenceWarning)
            # From 1.10 C has another name, which earlier versions lack. It works until 1.14.
            warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
            # scikit-learn turns Ctrl-C into this warning, and would keep a half-trained network.
            warnings.filterwarnings("error", "Training interrupted", UserWarning)
            try:
                return estimator.set_params(**settings).fit(x, y[:, 0] if y.shape[1] == 1 else y, **weighing)
            except UserWarning as warning:
                if isinstance(warning.__context__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None
                raise

    def _network(self, rows: int) -> Any:
        options, full_batch = self.options, rows <= _FULL_BATCH_ROWS
        # Small weights keep the header's proven bound tight. scikit-learn weighs the decay against the sum
        # over a batch, so a short table or a small batch gets less.
        decay = min(0.1, rows / 10_000) if full_batch else 0.001
        networks = self._module("neural_network")
        return (networks.MLPClassifier if self.classify else networks.MLPRegressor)(
            hidden_layer_sizes=self.hidden,
            alpha=decay if options.l2 is None else options.l2,
            solver="lbfgs" if full_batch else "adam",
            max_iter=options.iterations or (500 if full_batch else max(3, 4_000_000 // rows)),
            max_fun=limits.ITERATIONS,
            learning_rate_init=0.003,
            tol=1e-6 if full_batch else 1e-4,
            random_state=self.seed,
        )

    def _linear(self) -> Any:
        options = self.options
        settings = {"C": 1 / (options.l2 or 1), "max_iter": options.iterations or 5000, "random_state": SEED}
        if self.kind == "logistic":
            return self._module("linear_model").LogisticRegression(tol=1e-6, **settings)
        return self._module("svm").LinearSVC(dual=False, **settings)

    def _module(self, name: str) -> Any:
        return optional(f"sklearn.{name}", "sklearn", f"--model {self.kind}")


def _size(y: Floats) -> Floats:
    return np.where(np.ptp(y, axis=0), y.std(axis=0), 1.0)
