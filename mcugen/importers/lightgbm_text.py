"""LightGBM's trees, from the text that it saves. Only the check needs LightGBM itself."""

import importlib.util
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from mcugen.errors import McugenError, optional
from mcugen.importers import bodies, versions
from mcugen.importers.source import LibraryAnswers, Source, blamed_on, both_classes, numbered
from mcugen.model import Tree, Trees
from mcugen.model.records import require
from mcugen.model.trees import check_size
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing

_PLAIN = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_CLASSIFIERS = ("binary", "multiclass")
_CATEGORICAL, _MISSING, _ZERO_IS_MISSING = 0b0001, 0b1100, 0b0100  # bits of a split's decision_type
_INFINITE = 1e300  # the threshold of a split that parts only missing readings
_END = "end of trees"
_NEWEST = "v4"

Fields = dict[str, str]


def booster_source(model: Any) -> Source:
    """From a Booster in memory, or from one of LightGBM's scikit-learn estimators."""
    return read_lightgbm(getattr(model, "booster_", model).model_to_string().encode())


def read_lightgbm(content: bytes) -> Source:
    text, end, rest = content.decode("utf-8-sig").replace("\r\n", "\n").partition(f"\n{_END}")
    if not end:
        raise ValueError(f"it has no line that says {_END!r}")
    check_size(text.count("\nTree="), 0)
    header, *members = map(_fields, text.split("\nTree="))
    newer = versions.than_known("LightGBM", header.get("version", ""), _NEWEST)
    with blamed_on(newer):
        _refuse_categories(rest)
        return replace(_source(text, header, members), newer=newer)


def _refuse_categories(trailer: str) -> None:
    """A pandas category reaches the trees as its position. The file does not say which columns have them."""
    listed = trailer.partition("\npandas_categorical:")[2]
    for categories in json.loads(listed.strip() or "null") or ():
        if categories != list(range(len(categories))):
            raise McugenError(
                f"Cannot import LightGBM's pandas categories ({listing(list(map(str, categories)))}): its "
                "trees compare their positions, and not their values. Fit it on the columns as numbers."
            )


def _source(text: str, header: Fields, members: list[Fields]) -> Source:
    objective, *settings = header.get("objective", "custom").split()
    if objective not in (*_PLAIN, *_CLASSIFIERS) or "sqrt" in settings:
        raise McugenError(
            f"Cannot import LightGBM's objective {header.get('objective', 'custom')}. "
            f"mcugen takes {', '.join([*_PLAIN, *_CLASSIFIERS])}."
        )
    steepness = float(settings[0].removeprefix("sigmoid:")) if objective == "binary" else 1.0
    body = _trees(header, members, steepness)
    names = tuple(header["feature_names"].split(" "))
    classifier = objective in _CLASSIFIERS
    source = Source(
        library="LightGBM",
        steps=("LightGBM",),
        body=body,
        answers=_answers(text, classifier) if importlib.util.find_spec("lightgbm") else None,
        columns=len(names),
        names=() if names[0] == "Column_0" else names,
    )
    if not classifier:
        return source
    labels = numbered(max(body.width, 2))
    return replace(source, body=bodies.one_score(body), labels=labels, probability="softmax")


def _fields(section: str) -> Fields:
    return {key: value for key, _, value in (line.partition("=") for line in section.split("\n"))}


def _trees(header: Fields, members: list[Fields], weight: float) -> Trees:
    """Each round has a tree for each value. The first round's leaves hold the base."""
    width = int(header["num_tree_per_iteration"])
    if not members or len(members) % width:
        raise ValueError("it has no whole number of rounds")
    check_size(len(members), sum(int(member["num_leaves"]) for member in members))
    return Trees(
        base=(0.0,) * width,
        divisor=len(members) // width if "average_output" in header else 1,
        trees=tuple(_tree(member, weight, k % width) for k, member in enumerate(members)),
    )


def _tree(fields: Fields, weight: float, first: int) -> Tree:
    def numbers(key: str, dtype: type = np.int64) -> Any:
        return np.array(fields[key].split(), dtype=dtype)

    if fields.get("is_linear", "0") != "0":
        raise McugenError("Cannot import LightGBM's linear_tree. Fit it with constant leaves.")
    if (numbers("decision_type") & _CATEGORICAL).any():
        raise McugenError("Cannot import LightGBM's categorical splits. Fit it on the columns as numbers.")
    if (numbers("decision_type") & _MISSING == _ZERO_IS_MISSING).any():
        raise McugenError("Cannot import LightGBM's zero_as_missing. Fit it with NaN for a missing reading.")
    leaves, thresholds = weight * numbers("leaf_value", float), numbers("threshold", float)
    thresholds[thresholds >= _INFINITE] = np.inf

    def with_leaves(splits: Any) -> Any:
        """An entry for each node: the splits, and after them the leaves."""
        return np.concatenate([splits, np.full(len(leaves), -1)])

    # The file numbers its leaves -1, -2 and so on.
    children = np.array([numbers("left_child"), numbers("right_child")])
    require((children < len(thresholds)).all(), "a tree's nodes do not form a tree")
    left, right = np.where(children < 0, len(thresholds) - 1 - children, children)
    values = np.concatenate([np.zeros(len(thresholds)), leaves])
    inputs, thresholds, left, right = map(with_leaves, [numbers("split_feature"), thresholds, left, right])
    return Tree.from_nodes(inputs, thresholds, left, right, values, first)


def _answers(text: str, classifier: bool) -> Callable[[Floats], LibraryAnswers]:
    @cache
    def booster() -> Any:
        # With tree_sizes, LightGBM reads the trees in threads, where a wrong size ends the whole process.
        plain = re.sub(r"\ntree_sizes=.*", "", text)
        lightgbm = optional("lightgbm", "lightgbm", "Checking LightGBM's answers")
        return lightgbm.Booster(model_str=f"{plain}\n{_END}\n\npandas_categorical:null\n")

    def answers(x: Floats) -> LibraryAnswers:
        given = booster().predict(x)
        return (
            LibraryAnswers(probabilities=both_classes(given)) if classifier else LibraryAnswers(values=given)
        )

    return answers
