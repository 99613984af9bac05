"""Reading an estimator from a skops file, without running anything in it."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import versions
from mcugen.importers.sklearn_pipeline import estimator_source
from mcugen.importers.source import Source, explained
from mcugen.model.records import require
from mcugen.support.terminal import listing

_SCHEMA = "schema.json"
# Attributes that only served the fit. They can hold anything, such as a user's scorer, and are not loaded.
_TRAINING_STATE = {
    *("cv", "_checked_cv_orig", "scoring", "scorer_", "_scorer", "score_func", "_optimizer"),
    *("param_grid", "param_distributions", "cv_results_", "best_params_", "is_data_valid", "is_model_valid"),
}
_NONE = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
    "is_json": True,
}
# What the supported estimators hold beyond the types that skops itself trusts.
_TRUSTED = (
    "numpy.dtype",
    "sklearn.preprocessing._label.LabelBinarizer",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.compose._column_transformer._RemainderColsList",
    *(f"sklearn._loss.loss.HalfTweedieLoss{link}" for link in ("", "Identity")),
    # Compiled code follows these ones' indices without checking them, so _check_indices does.
    *(f"scipy.sparse._csr.csr_{kind}" for kind in ("matrix", "array")),
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
)


def read_skops(content: bytes, path: Path) -> Source:
    """Load a skops file that holds only scikit-learn's estimators and plain data."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(each.file_size for each in archive.infolist())
        limits.check(unpacked, limits.IMPORT_BYTES, "bytes in a file to import")
        members = {name: archive.read(name) for name in archive.namelist()}
    schema = json.loads(members[_SCHEMA], object_hook=_without_training_state)
    content = _zipped({**members, _SCHEMA: json.dumps(schema).encode()})
    skops = optional("skops.io", "sklearn", "Reading a skops file")
    newer = _newer(schema, members[_SCHEMA])
    with explained(newer or f"Cannot load {path}"):
        if untrusted := sorted(set(skops.get_untrusted_types(data=content)) - set(_TRUSTED)):
            raise McugenError(
                f"Cannot import the {listing(dict.fromkeys(_step_names(schema))) or 'object'} in {path}: "
                f"it holds {listing(untrusted)}, which mcugen does not load from a file. If that is a "
                "function of your own, XGBoost or LightGBM, convert in Python with mcugen.from_sklearn."
                + (f" {newer}." if newer else "")
            )
        estimator = skops.loads(content, trusted=list(_TRUSTED))
        _check_indices(estimator, 0, set())
    return estimator_source(estimator, newer)


def _newer(schema: dict[str, Any], text: bytes) -> str:
    fitted = re.search(rb'"_sklearn_version":\s*\{[^{}]*?"content":\s*"\\"([\w.]+)', text)
    saved = {"scikit-learn": fitted[1].decode() if fitted else "", "skops": str(schema.get("_skops_version"))}
    return next(
        filter(None, (versions.than_installed(name, each, version(name)) for name, each in saved.items())), ""
    )


def _without_training_state(node: dict[str, Any]) -> dict[str, Any]:
    if node.get("__loader__") == "ObjectNode":
        attributes = node.get("content", {}).get("content")
        if isinstance(attributes, dict):
            attributes.update(dict.fromkeys(_TRAINING_STATE & set(attributes), _NONE))
    return node


def _step_names(node: Any) -> Iterator[str]:
    """The classes of a pipeline's steps, or that of any other object."""
    if isinstance(node, dict) and node.get("__loader__") == "ObjectNode" and node["__class__"] != "Pipeline":
        yield node["__class__"]
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _step_names(part)


def _zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _check_indices(value: Any, inputs: int, seen: set[int]) -> None:
    """Hold every tree and sparse matrix within a value to its own size. `inputs` is its estimator's."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if type(value).__name__ == "Tree":
        split = value.children_left != -1
        require(value.n_features == inputs, "a tree does not match its estimator")
        _check_splits(split, value.children_left, value.children_right, value.feature, inputs)
    elif type(value).__name__ == "TreePredictor":
        nodes = value.nodes
        _check_splits(nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"], inputs)
    elif type(value).__module__.startswith("scipy.sparse"):
        value.check_format(full_check=True)
    for part in _parts(value):
        _check_indices(part, getattr(value, "n_features_in_", inputs), seen)


def _check_splits(split: Any, left: Any, right: Any, reads: Any, inputs: int) -> None:
    positions, children = np.flatnonzero(split), np.array([left[split], right[split]])
    later = ((positions < children) & (children < len(split))).all()
    require(len(split) and later, "a tree's nodes do not form a tree")
    require(((reads[split] >= 0) & (reads[split] < inputs)).all(), "a split reads no input")


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        yield from value.flat
    elif not callable(value):
        yield from (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
