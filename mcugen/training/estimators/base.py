"""What every kind of model has in common while it is trained: an Estimator, and its Fit to some rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mcugen.model import Body
from mcugen.model.formula import Formula
from mcugen.model.records import Probability
from mcugen.support.arrays import Flags, Floats
from mcugen.support.terminal import quoted
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.dataset.classes import class_weights
from mcugen.training.dataset.roles import input_names
from mcugen.training.dataset.transform import Transform
from mcugen.training.folds import Splitting

if TYPE_CHECKING:
    from mcugen.training.estimators.descent import Descent

FAMILIES = ("linear", "logistic", "svm", "curve", "tree", "mlp", "forest", "boost")
"""From the simplest, which wins a tie."""


@dataclass(frozen=True, kw_only=True)
class Estimator(ABC):
    """A kind of model with all its settings."""

    kind: str  # as --model names it
    features: tuple[Formula, ...]
    transform: Transform = field(default_factory=Transform)
    relative: bool = False  # whether it fits errors as shares of the target
    classify: bool = False
    balanced: bool = False  # whether it weighs the classes equally

    @abstractmethod
    def fit(self, rows: Rows) -> "Fit": ...

    def fit_all(self, dataset: Dataset, on_sample: "Fit") -> "Fit":
        """The fit that is shipped: to every row, where `on_sample` may have seen only some."""
        return self.fit(dataset.rows) if dataset.is_sampled else on_sample

    def answers(self, rows: Rows, x: Floats) -> Floats:
        """What a fit to these rows predicts for `x`."""
        return self.fit(rows).predict(x)

    @property
    def size(self) -> tuple[float, ...]:
        """Orders the estimators of one family, from the simplest."""
        return ()

    @property
    def complexity(self) -> tuple[float, ...]:
        return FAMILIES.index(self.kind), *self.size

    @property
    def interpolates(self) -> bool:
        """Whether it passes through its points, and so says nothing beyond the outermost."""
        return False

    @property
    def probability(self) -> Probability:
        """How a classifier's scores become probabilities, if they do."""
        return None

    @property
    def arguments(self) -> str:
        """The options that ask for this estimator, for the user to paste."""
        return f"--model {self.kind}"

    @cached_property
    def inputs(self) -> list[str]:
        return input_names(self.features)

    def is_like(self, other: "Estimator") -> bool:
        return (self.arguments, self.complexity) == (other.arguments, other.complexity)

    def weights(self, rows: Rows) -> Floats | None:
        """What multiplies each row's error in the fit."""
        if self.balanced:
            return class_weights(rows.y)
        return self.transform.relative_weights(rows.y) if self.relative else None

    def _target_arguments(self) -> str:
        """Those that change the target: a transform's formula, and --relative."""
        texts = filter(None, map(self.transform.text, range(len(self.transform.formulas))))
        return "".join(f"--target {quoted(text)} " for text in texts) + "--relative " * self.relative


@dataclass(frozen=True)
class Fit:
    estimator: Estimator
    rows: Rows
    body: Body
    coefficients: int = 0  # for one target, where they can be counted
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    descent: "Descent | None" = None

    def predict(self, x: Floats) -> Floats:
        """Each target in its own units, or the index of the class. NaN where there is no answer."""
        with np.errstate(all="ignore"):
            values = self.body.values(self.estimator.inputs, x)
        return class_indices(values) if self.estimator.classify else self.estimator.transform.back(values)

    @cached_property
    def fitted(self) -> Floats:
        """Its answers for its own rows."""
        return self.predict(self.rows.x)

    def held_out(self, splitting: Splitting) -> Iterator[tuple[Flags, Floats]]:
        """One or more folds at a time: their rows, and each row's answers from a fit without its fold."""
        return ((held, self._refitted(self.rows.take(~held), self.rows.x[held])) for held in splitting)

    def variance_ratio(self, x: Floats) -> float:
        """The mean variance of its answers at these readings, over that of the noise. Zero where unknown."""
        return 0.0

    def _refitted(self, kept: Rows, x: Floats) -> Floats:
        if not self.estimator.classify:
            return self.estimator.answers(kept, x)
        present, codes = np.unique(kept.y, return_inverse=True)  # a rare class may be missing from a fold
        if len(present) == 1:
            return np.full((len(x), 1), present[0])
        recoded = replace(kept, y=codes.reshape(-1, 1).astype(np.float64))
        return present[self.estimator.answers(recoded, x).astype(np.int64)]


def class_indices(scores: Floats) -> Floats:
    """As a column. Two classes may have one score, which is above zero for the second."""
    best = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0
    return best[:, None].astype(np.float64)
