"""`--model tree` and `forest`, which scikit-learn fits, and `boost`, which LightGBM does."""

from dataclasses import dataclass
from typing import Any, cast

import msgspec
import numpy as np

from mcugen import limits
from mcugen.data.statistics import describe_inputs
from mcugen.errors import McugenError, optional
from mcugen.importers.lightgbm_text import booster_source
from mcugen.importers.sklearn_trees import trees_of
from mcugen.model import Tree, Trees, formula
from mcugen.model.records import Probability
from mcugen.model.thresholds import keeping_sides
from mcugen.model.trees import float32_threshold
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.training.dataset import SEED, Dataset, Rows
from mcugen.training.dataset.rows import spread_of
from mcugen.training.estimators.base import Estimator, Fit, class_indices
from mcugen.training.estimators.threads import one_thread
from mcugen.training.options import TrainOptions

_SIZES = {"tree": (1, 6), "forest": (10, 6), "boost": (40, 3)}  # trees and depth: a few KB of flash each
# Boosting's learning rate times its number of trees. The last is LightGBM's default, at 40 trees.
_EFFORTS = (10, 20, 4)
_MOST_DRAWN_ROWS = 100_000  # for one tree of a forest
_BOOSTING = {
    "lambda_l2": 1.0,  # without it, a class that few rows of a leaf have takes a huge step
    "min_data_in_leaf": 0,  # LightGBM's defaults suit long tables, and would split no short one
    "min_data_in_bin": 1,
    "num_threads": 1,
    "force_col_wise": True,  # or it times two methods, and the sums depend on which won
    "verbosity": -1,
}
_MOST_LEAVES = 2**17  # LightGBM's limit
# LightGBM splits only between bins of equal counts, and its default of 255 blurs a sharp step or a steep end.
# Each leaf has a histogram to search, so deeper trees get fewer bins.
_FEWEST_BINS, _BINS_OF_ALL_LEAVES = 255, 2**15
_INPUT_BITS = 10
_NARROW = 2**-8  # of its magnitude: a span to which float32 leaves under 16 bits


def ensembles(dataset: Dataset, options: TrainOptions) -> list["Ensemble"]:
    """The one that the options name; for boosting, one for each learning rate to choose from."""
    roles, boosts, classes = dataset.roles, options.model == "boost", len(dataset.labels)
    for each in roles.features:
        if not isinstance(each, formula.Column):
            raise McugenError(
                f"A tree compares the readings themselves, and takes no formula like {formula.show(each)}. "
                "Give --features the columns: a log or a root of one would change no split."
            )
    limits.check(
        dataset.count * len(roles.inputs),
        limits.LEARNER_CELLS,
        f"rows times terms for --model {options.model}",
    )
    trees, depth = _SIZES[options.model]
    trees, depth = options.trees or trees, options.depth or depth
    width = 1 if boosts and classes == 2 else classes or len(roles.targets)
    limits.check(trees * (width if boosts else 1), limits.TREES, "trees")
    most = trees * min(2**depth, dataset.count) * width
    limits.check(most, limits.LEAF_VALUES, "numbers that the leaves could hold (--trees and --depth)")
    rates = dict.fromkeys(min(effort / trees, 1.0) for effort in _EFFORTS) if boosts else [1.0]
    return [
        Ensemble(
            kind=options.model,
            features=roles.features,
            classify=roles.classify,
            balanced=options.balanced,
            trees=trees,
            depth=depth,
            rate=rate,
        )
        for rate in rates
    ]


@dataclass(frozen=True, kw_only=True)
class Ensemble(Estimator):
    trees: int
    depth: int
    rate: float

    @property
    def size(self) -> tuple[float, ...]:
        return self.depth, self.trees

    @property
    def probability(self) -> Probability:
        return "softmax" if self.kind == "boost" else "votes"

    def fit(self, rows: Rows) -> Fit:
        scaling = _Scaling(rows, self.classify)
        x, y = scaling.inputs(rows.x), scaling.targets(rows.y)
        if self.kind == "boost":
            parts = [cast(Trees, booster_source(each).body) for each in self._boosters(x, y, rows)]
        else:
            with one_thread(self.kind):
                grown = self._grower(len(rows)).fit(x, y[:, 0] if y.shape[1] == 1 else y, self.weights(rows))
            parts = [trees_of(grown)]
        base = np.concatenate([part.base for part in parts])
        trees = (scaling.undone(tree, tree.first + k) for k, part in enumerate(parts) for tree in part.trees)
        body = Trees(
            base=tuple((base * scaling.size + scaling.centre).tolist()),
            divisor=parts[0].divisor,
            trees=tuple(trees),
        )
        if scaling.origins.any():  # those columns' thresholds may lie within a reading's own float32
            names = list(map(formula.show, self.features))
            body = keeping_sides(body, describe_inputs(names, [rows.x]), rows.x)
        notes = (f"Learning rate {roughly(self.rate)}, chosen by cross-validation.",)
        return Fit(self, rows, body, notes=notes if self.kind == "boost" else ())

    def answers(self, rows: Rows, x: Floats) -> Floats:
        """A booster answers for itself, since converting its trees takes as long as growing them."""
        if self.kind != "boost":
            return super().answers(rows, x)
        scaling = _Scaling(rows, self.classify)
        boosters = self._boosters(scaling.inputs(rows.x), scaling.targets(rows.y), rows)
        scores = np.column_stack(
            [each.predict(scaling.inputs(x), raw_score=True, num_threads=1) for each in boosters]
        )
        return class_indices(scores) if self.classify else scores * scaling.size + scaling.centre

    def _grower(self, rows: int) -> Any:
        settings: dict[str, Any] = {"max_depth": self.depth, "random_state": SEED}
        module, name = ("tree", "DecisionTree") if self.kind == "tree" else ("ensemble", "RandomForest")
        if self.kind == "forest":
            settings |= {"n_estimators": self.trees, "max_samples": min(rows, _MOST_DRAWN_ROWS)}
        library = optional(f"sklearn.{module}", "sklearn", f"--model {self.kind}")
        return getattr(library, name + ("Classifier" if self.classify else "Regressor"))(**settings)

    def _boosters(self, x: Any, y: Any, rows: Rows) -> list[Any]:
        """One for each target."""
        lightgbm = optional("lightgbm", "sklearn", "--model boost")
        classes = int(y.max()) + 1 if self.classify else 0
        settings = _BOOSTING | {
            "objective": "multiclass" if classes > 2 else "binary" if classes else "regression",
            "num_class": classes if classes > 2 else 1,
            "learning_rate": self.rate,
            "max_depth": self.depth,
            "num_leaves": max(2, min(2**self.depth, len(x), _MOST_LEAVES)),
            "max_bin": max(_FEWEST_BINS, _BINS_OF_ALL_LEAVES // 2**self.depth),
        }
        tables = (lightgbm.Dataset(x, each, weight=self.weights(rows)) for each in y.T)
        return [lightgbm.train(settings, each, self.trees, keep_training_booster=True) for each in tables]


class _Scaling:
    """scikit-learn takes readings within 1e-7 of each other as equal, and stops at a variance of 1e-16.

    So it gets the targets as z-scores, and the inputs times powers of two, which change no comparison.
    It gets them as float32, as a float header does. A column far from zero, such as a latitude, would
    lose its digits to that, so it starts at zero.
    """

    def __init__(self, rows: Rows, classify: bool) -> None:
        spans, magnitudes = np.ptp(rows.x, axis=0), abs(rows.x).max(axis=0)
        narrow = spans < _NARROW * magnitudes
        self.classify = classify
        self.origins = np.where(narrow, rows.x.min(axis=0), 0.0)
        self.gains = np.ldexp(1.0, _INPUT_BITS - np.frexp(np.where(narrow, spans, magnitudes))[1])
        self.centre = np.zeros(1) if classify else rows.y.mean(axis=0)
        self.size = np.ones(1) if classify else spread_of(rows.y)

    def inputs(self, x: Floats) -> Any:
        return ((x - self.origins) * self.gains).astype(np.float32)

    def targets(self, y: Floats) -> Any:
        return y.astype(np.int64) if self.classify else (y - self.centre) / self.size

    def undone(self, tree: Tree, first: int) -> Tree:
        """The tree in the columns' own units, adding to the outputs from `first` on."""
        sizes = self.size if self.classify else self.size[first : first + len(tree.leaves[0])]
        read, thresholds = list(tree.input), float32_threshold(tree.threshold)
        return msgspec.structs.replace(
            tree,
            threshold=tuple((thresholds / self.gains[read] + self.origins[read]).tolist()),
            leaves=tuple(map(tuple, (np.array(tree.leaves) * sizes).tolist())),
            first=first,
        )
