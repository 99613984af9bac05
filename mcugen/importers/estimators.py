"""Recognising a scikit-learn estimator, and reading a fitted one's weights and classes."""

from importlib.metadata import version
from typing import Any

import numpy as np

from mcugen.errors import McugenError
from mcugen.model import Layer
from mcugen.model.layers import Activation, layer
from mcugen.model.records import Probability

_ANSWERING = {"predict", "predict_proba", "decision_function", "_decision_function", "transform"}


def library_of(step: object) -> str:
    """The package whose code gives a step's answers. A subclass that changes them is its own package's."""
    owners = (kind for kind in type(step).__mro__ if _ANSWERING & set(vars(kind)))
    return next(owners, type(step)).__module__.partition(".")[0]


def is_a(step: object, *names: str) -> bool:
    """Whether a step is one of these scikit-learn classes, or descends from one and answers as it does."""
    ancestors = {kind.__name__ for kind in type(step).__mro__ if kind.__module__.startswith("sklearn.")}
    return library_of(step) == "sklearn" and not ancestors.isdisjoint(names)


def unsupported(step: object, takes: str) -> McugenError:
    if library_of(step) != "sklearn":
        return foreign(step)
    return McugenError(f"Cannot import {type(step).__name__}. {takes}")


def foreign(step: object) -> McugenError:
    return McugenError(
        f"Cannot import {type(step).__module__}.{type(step).__name__}, whose answers do not come from the "
        "code of scikit-learn, XGBoost or LightGBM."
    )


def layers_of(estimator: Any) -> tuple[Layer, ...]:
    """A fitted linear model's one layer, or an MLP's layers. The last one gives scores, not probabilities."""
    if not hasattr(estimator, "coefs_"):
        weights = estimator.coef_
        dense = weights.toarray() if hasattr(weights, "toarray") else weights  # after sparsify()
        centring = dense @ estimator._x_mean.astype(np.float64) if is_a(estimator, "_PLS") else 0
        return (_layer(dense, estimator.intercept_ - centring, "identity"),)
    activations = [estimator.activation] * (len(estimator.coefs_) - 1) + ["identity"]
    return tuple(
        _layer(weights.T, intercepts, activation)
        for weights, intercepts, activation in zip(
            estimator.coefs_, estimator.intercepts_, activations, strict=True
        )
    )


def _layer(weights: Any, intercepts: Any, activation: Activation) -> Layer:
    rows = np.atleast_2d(np.asarray(weights, dtype=np.float64))
    return layer(np.column_stack([np.broadcast_to(intercepts, len(rows)), rows]), activation)


def probability_of(estimator: Any) -> Probability:
    if is_a(estimator, "BaseDecisionTree", "BaseForest"):
        return "votes"
    loss = getattr(estimator, "loss", "log_loss")
    # An SVC's probabilities come from a second fit, which can contradict its own classes.
    if not hasattr(estimator, "predict_proba") or loss != "log_loss" or is_a(estimator, "BaseSVC"):
        return None
    # With two classes, the softmax of (0, score) is the score's logistic.
    return "ovr" if _against_the_rest(estimator) and len(estimator.classes_) > 2 else "softmax"


def _against_the_rest(estimator: Any) -> bool:
    """Whether each class was fitted against all the others. LogisticRegression could be, before 1.8."""
    scheme, solver = (getattr(estimator, name, None) for name in ("multi_class", "solver"))
    if scheme in ("auto", "deprecated") and solver == "newton-cholesky":
        return version("scikit-learn").startswith("1.5.")  # which learnt a multinomial fit in 1.6
    return is_a(estimator, "SGDClassifier") or scheme == "ovr" or solver == "liblinear"


def doubles_its_score(estimator: Any) -> bool:
    """Before 1.8, a multinomial fit of two classes took the softmax of -d and d for its decision d."""
    return getattr(estimator, "multi_class", None) == "multinomial" and len(estimator.classes_) == 2
