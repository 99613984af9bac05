"""A fitted scikit-learn estimator, pipeline or search as a Source."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import bodies, estimators, functions, lightgbm_text, xgboost_json
from mcugen.importers.estimators import is_a, library_of
from mcugen.importers.sklearn_composition import fold_layers, fold_polyline, fold_trees, used_inputs
from mcugen.importers.sklearn_steps import SCALER_STEPS, Composition, StepOutput, flattened, scaling
from mcugen.importers.sklearn_trees import trees_of
from mcugen.importers.source import FLOAT32, VALUE, Gap, LibraryAnswers, Source, Types, explained, label_of
from mcugen.model import Body, Trees, formula
from mcugen.model.formula import Call, Formula
from mcugen.model.layers import layer
from mcugen.support.arrays import Floats

_BOOSTERS = {"xgboost": xgboost_json.booster_source, "lightgbm": lightgbm_text.booster_source}
_TREES = ("BaseDecisionTree", "BaseForest", "BaseGradientBoosting", "BaseHistGradientBoosting")
_PREDICTORS = (
    "As the last step, mcugen takes linear models, MLPs, trees, forests, gradient boosting and "
    "IsotonicRegression."
)


@dataclass(frozen=True)
class _Parts:
    """An estimator without its wrappers."""

    transformers: tuple[Any, ...]
    predictor: Any
    target_steps: tuple[Any, ...] = ()  # what the target passed through before the fit


def estimator_source(estimator: Any, newer: str = "", types: Types = ()) -> Source:
    """Also takes a Booster of XGBoost or LightGBM, and their estimators as a pipeline's last step.

    `types` has one for each column of the fit; without them, all are float64.
    """
    damaged = "The estimator is damaged, or comes from another release of its library"
    with explained(newer or damaged), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        if library_of(estimator) in _BOOSTERS and not hasattr(estimator, "fit"):
            return _BOOSTERS[library_of(estimator)](estimator)
        source = _source(estimator, types)

    def retyped(given: Types) -> Source:
        """A column that is no input takes the type that the inputs have in common."""
        held, common = dict(zip(source.used or (), given, strict=True)), np.result_type(*set(given))
        return estimator_source(estimator, newer, tuple(held.get(j, common) for j in range(source.columns)))

    return replace(source, newer=newer, retyped=retyped)


def _source(estimator: Any, types: Types) -> Source:
    parts = _taken_apart(estimator)
    steps = (*parts.transformers, parts.predictor)
    limits.check(width := _width(steps), limits.COLUMNS, "inputs")
    types = types or (np.dtype(np.float64),) * width
    composition = Composition(types)
    columns = composition.through(parts.transformers, composition.inputs)
    used = used_inputs(composition, columns)
    source = _predictor_source(parts.predictor, composition, columns)
    names = _names(estimator, parts, source)
    source = replace(
        source,
        library=source.library if steps == (estimator,) else "scikit-learn",
        steps=tuple(type(step).__name__ for step in steps),
        answers=_answers(estimator, parts, source, _widened(steps, names, types, used)),
        columns=len(composition.inputs),
        names=names,
        used=used,
        gaps=tuple(
            gap._replace(input=used.index(gap.input))
            for gap in (*composition.gaps, *source.gaps)
            if gap.input in used
        ),
    )
    # Trees compare and add nothing in the inputs' type. Any other model may do all its sums in it.
    if not isinstance(source.body, Trees) and any(
        np.result_type(each, np.float32) == np.float32 for each in types
    ):
        source = replace(source, agreement=FLOAT32)
    return _with_target_steps(source, parts.target_steps)


def _taken_apart(estimator: Any) -> _Parts:
    if not (steps := flattened(estimator)):
        raise McugenError("Cannot import an empty Pipeline.")
    *transformers, last = steps
    for step in steps:
        _require_fitted(step)
    if is_a(last, "BaseSearchCV"):
        if not hasattr(last, "best_estimator_"):
            raise McugenError(f"This {type(last).__name__} kept no model. Fit it with refit=True.")
        inner = _taken_apart(last.best_estimator_)
    elif is_a(last, "RANSACRegressor"):
        inner = _taken_apart(last.estimator_)
    elif is_a(last, "RFE"):  # a selector, which also predicts
        transformers.append(last)
        inner = _taken_apart(last.estimator_)
    elif is_a(last, "TransformedTargetRegressor"):
        inner = _taken_apart(last.regressor_)
        inner = replace(inner, target_steps=(*flattened(last.transformer_), *inner.target_steps))
    else:
        inner = _Parts((), last)
    return replace(inner, transformers=(*transformers, *inner.transformers))


def _require_fitted(step: Any) -> None:
    if library_of(step) not in ("sklearn", *_BOOSTERS):
        raise estimators.foreign(step)
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(step)
    except NotFittedError as error:
        raise McugenError(
            f"This {type(step).__name__} is not fitted. Call fit before importing it."
        ) from error


def _width(steps: Sequence[Any]) -> int:
    """IsotonicRegression takes one column, and does not record it."""
    return next((int(step.n_features_in_) for step in steps if hasattr(step, "n_features_in_")), 1)


def _names(estimator: Any, parts: _Parts, predictor: Source) -> tuple[str, ...]:
    """The columns' names, from the outermost part that knows them."""
    if not parts.transformers and library_of(parts.predictor) in _BOOSTERS and predictor.names:
        return predictor.names
    outermost = (estimator, *flattened(estimator)[:1], *parts.transformers[:1])
    known = (getattr(each, "feature_names_in_", ()) for each in outermost)
    names = next((tuple(map(str, each)) for each in known if len(each)), ())
    return () if names[:1] == ("Column_0",) else names  # as LightGBM calls a column without a name


# ---- the predictor ----


def _predictor_source(predictor: Any, composition: Composition, columns: list[StepOutput]) -> Source:
    """The last step, with the steps before it folded in."""
    name = type(predictor).__name__
    if library_of(predictor) in _BOOSTERS:
        source = _BOOSTERS[library_of(predictor)](predictor)
        assert isinstance(source.body, Trees)
        if bool(source.labels) != hasattr(predictor, "classes_"):
            raise McugenError(f"Cannot import {name} with the objective {predictor.objective}.")
        body = fold_trees(source.body, composition, columns)
        source = replace(source, body=body, gaps=_raw_gaps(source.gaps, composition, columns))
    else:
        own, recentred = _body(predictor, composition, columns)
        source = Source(
            library="scikit-learn",
            steps=(name,),
            body=own,
            answers=None,
            columns=len(columns),
            link=_link(predictor),
            recentred=recentred,
        )
        if hasattr(predictor, "classes_"):
            source = replace(source, probability=estimators.probability_of(predictor))
    if not hasattr(predictor, "classes_"):
        return source
    if len(predictor.classes_) < 2:
        raise McugenError(f"This {name} was fitted on one class, so it has nothing to decide.")
    return replace(source, labels=tuple(map(label_of, predictor.classes_)))


def _raw_gaps(gaps: Sequence[Gap], composition: Composition, columns: list[StepOutput]) -> tuple[Gap, ...]:
    """A booster's markers of missing readings, on the inputs that reach it unchanged."""
    if not gaps:
        return ()
    raw = {k: composition.inputs.index(each) for k, each in enumerate(columns) if each in composition.inputs}
    if any(gap.marker == 0 and gap.input not in raw for gap in gaps):
        raise McugenError(
            "Cannot import a booster with missing=0 after steps that change its columns: any reading that "
            "they turn into 0 counts as missing. Fit it with missing=nan."
        )
    return tuple(gap._replace(input=raw[gap.input]) for gap in gaps if gap.input in raw)


def _body(
    predictor: Any, composition: Composition, columns: list[StepOutput]
) -> tuple[Body, Callable[[Floats], Body] | None]:
    """The body, and for layers the way to another that is centred on some rows."""
    if is_a(predictor, "IsotonicRegression"):
        x, y = (each.astype(np.float64) for each in (predictor.X_thresholds_, predictor.y_thresholds_))
        return fold_polyline(x, y, composition, columns), None
    _require_supported(predictor)
    if is_a(predictor, *_TREES):
        return fold_trees(trees_of(predictor), composition, columns), None
    layers = estimators.layers_of(predictor)
    if estimators.doubles_its_score(predictor):
        layers = (layer(2 * np.array(layers[0].theta)),)
    return fold_layers(layers, composition, columns), lambda x: fold_layers(layers, composition, columns, x)


def _require_supported(predictor: Any) -> None:
    name = type(predictor).__name__
    if not hasattr(predictor, "predict"):
        raise McugenError(f"Cannot import {name}: the last step must be a regressor or a classifier.")
    if is_a(predictor, "BaseLibSVM") and predictor.kernel != "linear":
        raise McugenError(f"Cannot import {name}(kernel={predictor.kernel!r}). Fit it with kernel='linear'.")
    if is_a(predictor, "BaseSVC") and len(predictor.classes_) > 2:
        raise McugenError(f"Cannot import {name} of over two classes, which votes in pairs. Use LinearSVC.")
    linear = hasattr(predictor, "coef_") and hasattr(predictor, "intercept_")
    known = linear or is_a(predictor, "BaseMultilayerPerceptron", *_TREES)
    if not (known and is_a(predictor, "RegressorMixin", "ClassifierMixin")):
        raise estimators.unsupported(predictor, _PREDICTORS)
    if hasattr(predictor, "classes_") and _is_multilabel(predictor):
        raise McugenError(f"Cannot import a multilabel {name}: a header gives one class for each reading.")


def _is_multilabel(classifier: Any) -> bool:
    if is_a(classifier, *_TREES):
        return getattr(classifier, "n_outputs_", 1) > 1
    binarizer = getattr(classifier, "_label_binarizer", None)
    return getattr(binarizer, "y_type_", "").startswith("multilabel")


def _link(predictor: Any) -> Formula | None:
    """Poisson, gamma and Tweedie losses fit the target's logarithm."""
    loss = getattr(predictor, "_base_loss", None) or getattr(predictor, "_loss", None)
    logarithmic = type(getattr(loss, "link", None)).__name__ == "LogLink"
    return Call("exp", VALUE) if logarithmic or getattr(predictor, "out_activation_", None) == "exp" else None


def _with_target_steps(source: Source, steps: Sequence[Any]) -> Source:
    """Undo each step that the target passed through, the last first."""
    for step in reversed(steps):
        if is_a(step, "FunctionTransformer"):
            if step.inverse_func is not None:
                undone = functions.traced(step.inverse_func, step.inv_kw_args)
                source = replace(source, link=formula.substitute(undone, {VALUE.name: source.link or VALUE}))
        elif is_a(step, *SCALER_STEPS) and source.link is None:
            source = _unscaled(source, *map(np.array, scaling(step)))
        else:
            raise McugenError(
                f"Cannot import a target that passes through {type(step).__name__} here. mcugen takes "
                "functions such as log, and after them scalers."
            )
    return source


def _unscaled(source: Source, offsets: Floats, divisors: Floats) -> Source:
    def unscale(body: Body) -> Body:
        return bodies.mixed(body, np.diag(divisors), offsets)

    recentred = source.recentred
    return replace(
        source, body=unscale(source.body), recentred=recentred and (lambda x: unscale(recentred(x)))
    )


# ---- the estimator's own answers ----


def _widened(
    steps: Sequence[Any], names: Sequence[str], types: Types, used: Sequence[int]
) -> Callable[[Floats], Any]:
    """From rows of the inputs in use to what the user gives the estimator. The other columns hold ones."""
    by_name = names and any(is_a(step, "ColumnTransformer", "FeatureUnion") for step in steps)

    def widen(x: Floats) -> Any:
        rows = np.ones((len(x), len(types)))
        rows[:, used] = x
        if not by_name and len(set(types)) == 1:
            return rows.astype(types[0])
        pandas = optional("pandas", "sklearn", "Checking a model of a data frame")
        frame = pandas.DataFrame(rows, columns=names or None)
        return frame.astype(dict(zip(frame.columns, types, strict=True)))

    return widen


def _answers(
    estimator: Any, parts: _Parts, source: Source, widen: Callable[[Floats], Any]
) -> Callable[[Floats], LibraryAnswers]:
    predictor = parts.predictor
    scored = library_of(predictor) == "sklearn" and hasattr(estimator, "decision_function")
    gain = 2 if estimators.doubles_its_score(predictor) else 1

    def answers(x: Floats) -> LibraryAnswers:
        predictions = np.asarray(estimator.predict(widen(x)))
        if not source.labels:
            return LibraryAnswers(values=predictions)
        if predictions.size > len(x):  # XGBoost's multi:softprob of two classes marks the class in a row
            predictions = predictor.classes_[predictions.argmax(axis=1)]
        return LibraryAnswers(
            values=gain * np.asarray(estimator.decision_function(widen(x))) if scored else None,
            classes=(predictions.reshape(-1, 1) == predictor.classes_).argmax(axis=1),
            probabilities=estimator.predict_proba(widen(x)) if source.probability else None,
        )

    return answers
