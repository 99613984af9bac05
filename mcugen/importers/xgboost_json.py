"""XGBoost's trees, from the JSON that it saves. Only the check needs XGBoost itself."""

import importlib.util
import json
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import bodies, versions
from mcugen.importers.source import Agreement, Gap, LibraryAnswers, Source, blamed_on, both_classes, numbered
from mcugen.model import Tree, Trees
from mcugen.model.records import require
from mcugen.model.trees import check_size, float32_threshold
from mcugen.support.arrays import Floats

_PLAIN = (
    *("reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror"),
    *("reg:absoluteerror", "reg:quantileerror"),
)
_CLASSIFIERS = ("binary:logistic", "multi:softprob", "multi:softmax")
_NEWEST = "3.2"


def booster_source(model: Any) -> Source:
    """From a Booster in memory, or from one of XGBoost's scikit-learn estimators."""
    wrapped = hasattr(model, "get_booster")
    booster = model.get_booster() if wrapped else model
    return read_xgboost(bytes(booster.save_raw("json")), model.get_params() if wrapped else None)


def read_xgboost(content: bytes, settings: dict[str, Any] | None = None) -> Source:
    """`settings` are the estimator's. A file has them only if an estimator wrote it before XGBoost 2.0."""
    nodes = re.findall(rb'"num_nodes":\s*"(\d+)"', content)  # much quicker than parsing a huge file
    check_size(len(nodes), sum(int(count) // 2 + 1 for count in nodes))
    document = json.loads(content)  # XGBoost writes NaN, which msgspec would refuse
    saved = ".".join(map(str, document.get("version", ())))
    with blamed_on(versions.than_known("XGBoost", saved, _NEWEST)):
        source = _source(document["learner"], content, settings)
    if not importlib.util.find_spec("xgboost"):
        return replace(source, answers=None)
    installed = optional("xgboost", "xgboost", "Checking XGBoost's answers").__version__
    if newer := versions.than_installed("XGBoost", saved, installed):
        # An older XGBoost can misread such a file without a word, so it is no judge.
        findings = (*source.findings, f"{newer} to have the conversion checked.")
        return replace(source, answers=None, unchecked="the installed one is older", findings=findings)
    return source


def _source(learner: dict[str, Any], content: bytes, settings: dict[str, Any] | None) -> Source:
    objective = learner["objective"]["name"]
    if objective not in (*_PLAIN, *_CLASSIFIERS):
        raise McugenError(
            f"Cannot import XGBoost's objective {objective}. "
            f"mcugen takes {', '.join([*_PLAIN, *_CLASSIFIERS])}."
        )
    attributes = learner.get("attributes", {})
    from_estimator = settings is not None  # whose own predict is then the judge
    rounds, findings = _rounds(attributes, from_estimator)
    settings = settings or json.loads(attributes.get("scikit_learn", "{}"))
    marker = math.nan if settings.get("missing") is None else float(settings["missing"])
    columns = int(learner["learner_model_param"]["num_feature"])
    limits.check(columns, limits.COLUMNS, "inputs")
    body = _trees(learner, _base(learner["learner_model_param"], objective), rounds)
    source = Source(
        library="XGBoost",
        steps=("XGBoost",),
        body=body,
        answers=_answers(content, rounds, objective),
        columns=columns,
        names=tuple(map(str, learner.get("feature_names", ()))),
        agreement=Agreement(span=1e-5, size=1e-5),  # it adds the leaves in float32
        gaps=() if math.isnan(marker) else tuple(Gap(j, marker) for j in range(columns)),
        hides_missing=not from_estimator,
        findings=findings,
    )
    if objective not in _CLASSIFIERS:
        return source
    if objective == "binary:logistic" and body.width > 1:
        raise McugenError("Cannot import a multilabel XGBoost: a header gives one class for each reading.")
    labels = numbered(max(body.width, 2))
    return replace(source, body=bodies.one_score(body), labels=labels, probability="softmax")


def _rounds(attributes: dict[str, str], wrapped: bool) -> tuple[int, tuple[str, ...]]:
    """How many rounds `predict` uses, or 0 for all. The estimators stop at the best; a Booster does not."""
    if "best_iteration" not in attributes:
        return 0, ()
    best = int(attributes["best_iteration"]) + 1
    if wrapped or "scikit_learn" in attributes:
        return best, ()
    return 0, (
        f"Every round is kept, as Booster.predict does. Early stopping chose the first {best}: "
        f"to keep only those, save booster[:{best}].",
    )


def _base(parameters: dict[str, str], objective: str) -> Floats:
    """What the leaves are added to. The file holds it as an answer, after the objective's link."""
    counts = int(parameters["num_class"]), int(parameters.get("num_target", 1))
    require(min(counts) >= 0, "its number of outputs is negative")
    width = max(*counts, 1)
    limits.check(width, limits.OUTPUTS, "outputs")
    base = _singles(parameters["base_score"].strip("[]").split(","))
    if objective == "binary:logistic":
        base = np.log(base / (1 - base))
    return np.broadcast_to(base, width)


def _singles(numbers: list[Any]) -> Floats:
    """The file has just enough digits to tell each float32, so as a float64 it would be another number."""
    return np.array(numbers, dtype=np.float32).astype(np.float64)


def _trees(learner: dict[str, Any], base: Floats, rounds: int) -> Trees:
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise McugenError("Cannot import XGBoost's gblinear booster. Fit a linear model with mcugen train.")
    model = booster.get("gbtree", booster)["model"]  # DART wraps an ordinary booster, and weighs each tree
    _check_indices(model)
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
    members = list(zip(model["trees"], weights, model["tree_info"], strict=True))
    if rounds:
        members = members[: rounds * len(base) * int(model["gbtree_model_param"].get("num_parallel_tree", 1))]
    return Trees(base=tuple(base.tolist()), trees=tuple(_tree(*member) for member in members))


def _check_indices(model: dict[str, Any]) -> None:
    """The body has no use for these, but XGBoost follows them unchecked, and would crash."""
    trees = model["trees"]
    starts = model.get("iteration_indptr", [0, len(trees)])
    in_order = starts == sorted(starts) and (starts[0], starts[-1]) == (0, len(trees))
    require(
        in_order and [tree["id"] for tree in trees] == list(range(len(trees))), "its trees are misnumbered"
    )
    for parents in (tree["parents"] for tree in trees):
        require(all(0 <= each < len(parents) for each in parents[1:]), "a tree's nodes do not form a tree")


def _tree(tree: dict[str, Any], weight: float, output: int) -> Tree:
    if any(tree.get("split_type", ())):
        raise McugenError("Cannot import XGBoost's categorical splits. Fit it on the columns as numbers.")
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise McugenError("Cannot import XGBoost's multi_output_tree. Fit it with one_output_per_tree.")
    conditions = _singles(tree["split_conditions"])  # a split's threshold, or a leaf's value
    return Tree.from_nodes(
        tree["split_indices"],
        float32_threshold(conditions, strict=True),
        tree["left_children"],
        tree["right_children"],
        weight * conditions,
        first=int(output),
    )


def _answers(content: bytes, rounds: int, objective: str) -> Callable[[Floats], LibraryAnswers]:
    @cache
    def booster() -> Any:
        xgboost = optional("xgboost", "xgboost", "Checking XGBoost's answers")
        return xgboost.Booster({"verbosity": 0}, model_file=bytearray(content))

    def answers(x: Floats) -> LibraryAnswers:
        predict = partial(booster().inplace_predict, x, iteration_range=(0, rounds), validate_features=False)
        if objective not in _CLASSIFIERS:
            return LibraryAnswers(values=predict())
        shares = None if objective == "multi:softmax" else both_classes(predict())
        return LibraryAnswers(values=predict(predict_type="margin"), probabilities=shares)

    return answers
