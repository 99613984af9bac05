"""The weighted sums that are fitted by iteration: logistic regression, a linear SVM and a ReLU network."""

import itertools
import warnings
from dataclasses import dataclass, replace

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers.estimators import layers_of
from mcugen.model.basis import rescale
from mcugen.model.layers import Layer, layer
from mcugen.model.polynomial import Monomial
from mcugen.model.records import Probability
from mcugen.support.arrays import Floats
from mcugen.training.dataset import SEED, Dataset, Rows
from mcugen.training.dataset.rows import spread_of
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.estimators.network import Network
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
        return (
            replace(learner, seed=learner._network(dataset.sample).best_seed()) if learner.hidden else learner
        )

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
        layers, findings = (
            (self._network(rows).fit(self.seed, self.options.iterations), ())
            if self.hidden
            else self._linear(rows)
        )
        if not self.classify:
            theta = np.array(layers[-1].theta) * spread_of(rows.y)[:, None]
            theta[:, 0] += rows.y.mean(axis=0)
            layers[-1] = layer(theta)
        theta, few = rescale(layers[0].theta, basis, chosen), features[:: len(rows) // 500 + 1]
        expected = basis.design(few) @ np.transpose(layers[0].theta)
        check_rescaled(chosen.design(few), theta, expected, self.options.scaler)
        layers[0] = layer(theta, layers[0].activation)
        body = layers_body(self.features, self.options.scaler, chosen, layers)
        return Fit(self, rows, body, warnings=findings)

    def _z_scores(self, rows: Rows) -> Floats:
        basis = make_basis("zscore", feature_statistics(self.features, [rows.x]), self.terms, intercept=True)
        return basis.design(feature_values(self.features, rows.x))[:, 1:]

    def _network(self, rows: Rows) -> Network:
        classes = int(rows.y.max()) + 1 if self.classify else 0
        y = rows.y if classes else (rows.y - rows.y.mean(axis=0)) / spread_of(rows.y)
        return Network(self._z_scores(rows), y, self.weights(rows), self.hidden, classes, self.options.l2)

    def _linear(self, rows: Rows) -> tuple[list[Layer], tuple[str, ...]]:
        """A linear classifier's one layer, from scikit-learn, and any warning."""
        most, purpose = self.options.iterations or 5000, f"--model {self.kind}"
        settings = {"C": 1 / (self.options.l2 or 1), "max_iter": most, "random_state": SEED}
        if self.kind == "logistic":
            library = optional("sklearn.linear_model", "sklearn", purpose).LogisticRegression(
                tol=1e-6, **settings
            )
        else:
            library = optional("sklearn.svm", "sklearn", purpose).LinearSVC(dual=False, **settings)
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(), one_thread(self.kind):
            warnings.simplefilter("ignore", ConvergenceWarning)
            # From 1.10 C has another name, which earlier versions lack. It works until 1.14.
            warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
            library.fit(self._z_scores(rows), rows.y[:, 0].astype(np.int64), self.weights(rows))
        unsettled = f"The fit had not converged after {most:,} iterations. Raise --iterations or --l2."
        return list(layers_of(library)), (unsettled,) if np.max(library.n_iter_) >= most else ()
