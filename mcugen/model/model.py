"""The trained model: its inputs, a body that computes, and its outputs or classes."""

import decimal
import hashlib
from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.anomaly import Anomaly
from mcugen.model.fleet import Fleet
from mcugen.model.inverse import extended, inverse
from mcugen.model.layers import Layers
from mcugen.model.piecewise import Piecewise
from mcugen.model.records import Classes, Derived, Input, Output, Record, require
from mcugen.model.stream import Stream
from mcugen.model.trees import Trees
from mcugen.support import files
from mcugen.support.arrays import Floats, Integers

FORMAT = 3
_BLOCK_CELLS = 1 << 20
_EXACT_DIGITS = 80

Body = Layers | Piecewise | Trees
"""The kinds of body, which a file tells apart by their `type`. Each has the members that Layers lists."""


class Model(Record, frozen=True, kw_only=True, dict=True):
    """Immutable float64 data: no rows and no code. A classifier's body gives scores; the best wins."""

    format: int
    kind: str  # for people: "linear", "mlp", "Ridge", ...
    rows: int
    inputs: tuple[Input, ...]
    body: Body
    outputs: tuple[Output, ...]  # a classifier has one, which spans the class indices
    classes: Classes | None = None
    validation: str | None = None  # what was held out for the cross-validated errors, in words
    test_rows: int = 0
    bad_rows: int = 0  # that --robust left out; no error counts them
    widening: float | None = None  # of each input's span, on each side, for its range to hold new rows
    fleet: Fleet | None = None  # where each unit has its own coefficients
    stream: Stream | None = None  # where the inputs are features of samples over time
    anomaly: Anomaly | None = None
    derived: tuple[Derived, ...] = ()  # how data gets its columns; no answer for a reading depends on them

    def __post_init__(self) -> None:
        _validate(self)

    @property
    def input_names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def readings(self) -> tuple[Input, ...]:
        """The columns that data and firmware give it: a stream's channels, or else its inputs."""
        return self.stream.inputs if self.stream else self.inputs

    @property
    def reading_names(self) -> list[str]:
        return [column.name for column in self.readings]

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self.outputs]

    @property
    def linear(self) -> Layers | None:
        """The body, where it is one layer: a weighted sum of terms, which has an equation."""
        return self.body if isinstance(self.body, Layers) and len(self.body.layers) == 1 else None

    @property
    def network(self) -> Layers | None:
        """The body, where it has hidden layers."""
        return self.body if isinstance(self.body, Layers) and len(self.body.layers) > 1 else None

    @property
    def is_formula(self) -> bool:
        """Whether it was typed, and so has no rows and no error of its own."""
        return self.kind == "formula"

    @property
    def rows_are(self) -> str:
        """The word for what `rows` counts."""
        return "windows" if self.stream and self.stream.window else "rows"

    @property
    def is_reference(self) -> bool:
        """Whether it is a curve or a formula, which holds over the range that it was given and no further."""
        return self.is_formula or isinstance(self.body, Piecewise)

    @cached_property
    def inverses(self) -> list[formula.Formula | None]:
        """For each output that was fitted in a form, what turns the body's value into the column's."""
        return [inverse(formula.parse(each.form)) if each.form else None for each in self.outputs]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what decides the answers. Shipped headers hold it, so a file's must never change."""
        labels = self.classes.labels if self.classes else ()
        deciding: list[object] = [self.input_names, self.body, self.output_names, labels]
        deciding += [self.fleet] if self.fleet else []
        deciding += [each.form for each in self.outputs if each.form]
        deciding += self.stream.deciding if self.stream else []
        deciding += [self.anomaly.centres, self.anomaly.spreads] if self.anomaly else []
        # MessagePack writes a float as its eight bytes. JSON's digits could vary with the library.
        return hashlib.sha256(msgspec.msgpack.encode(deciding, order="sorted")).hexdigest()[:16]

    def scores(self, x: ArrayLike) -> Floats:
        """Each output, or each class's score, for rows of inputs. NaN for a row that has no answer."""
        rows = np.asarray(x, dtype=np.float64).reshape(-1, len(self.inputs))
        size = max(1, _BLOCK_CELLS // self.body.work)
        scores = np.empty((len(rows), self.body.width))
        with np.errstate(all="ignore"):
            for start in range(0, len(rows), size):
                scores[start : start + size] = self.body.values(self.input_names, rows[start : start + size])
        scores = self.answers(scores)
        for stage in (rows, scores):
            if not (finite := np.isfinite(stage)).all():
                scores[~finite.all(axis=1)] = np.nan
        return np.hstack([0 * scores, scores]) if self._omits_first_score else scores

    def answers(self, values: Floats) -> Floats:
        """Rows of the body's values, in their columns' own units."""
        return self._through([each and extended(each) for each in self.inverses], values)

    def in_form(self, y: Floats) -> Floats:
        """Rows of targets as they are fitted: the reverse of `answers`."""
        return self._through([formula.parse(each.form) if each.form else None for each in self.outputs], y)

    def _through(self, formulas: Sequence[formula.Formula | None], values: Floats) -> Floats:
        result = values.copy() if any(formulas) else values
        for k, tree in enumerate(formulas):
            if tree:
                result[:, k] = formula.evaluate(tree, {self.outputs[k].name: values[:, k]})
        return result

    def exact_scores(self, reading: Sequence[float]) -> list[float]:
        """As `scores` for one row, but rounded only once: for where a model's terms cancel in float64."""
        with decimal.localcontext(decimal.Context(prec=_EXACT_DIGITS, traps=[])):
            values = self.body.exact_values(self.input_names, list(map(decimal.Decimal, reading)))
            for k, undo in enumerate(self.inverses):
                if undo:
                    values[k] = formula.evaluate_exactly(extended(undo), {self.outputs[k].name: values[k]})
        scores = list(map(float, values))
        return [0.0, *scores] if self._omits_first_score else scores

    @property
    def _omits_first_score(self) -> bool:
        return self.classes is not None and self.body.width == 1

    def classify(self, x: ArrayLike) -> Integers:
        """Each row's index in `classes.labels`, or -1 where it has no answer."""
        scores = self.scores(x)
        return np.where(np.isnan(scores).any(axis=1), -1, scores.argmax(axis=1))

    def probabilities(self, x: ArrayLike) -> Floats:
        """Each class's, for a classifier that has them."""
        if not (self.classes and self.classes.probability):
            raise McugenError(f"This {self.kind} model has no probabilities.")
        scores = self.scores(x)
        if self.classes.probability == "votes":
            return scores
        logs = -np.logaddexp(0, -scores) if self.classes.probability == "ovr" else scores
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def save(self, path: files.PathLike) -> None:
        files.write(path, self.to_json())


def _validate(model: Model) -> None:
    limits.check(len(model.inputs), limits.COLUMNS, "inputs")
    limits.check(len(model.classes.labels if model.classes else model.outputs), limits.OUTPUTS, "outputs")
    require(model.inputs and model.outputs, "a part of it is empty")
    require(len(set(model.input_names)) == len(model.inputs), "two inputs share a name")
    require(len(set(model.output_names)) == len(model.outputs), "two outputs share a name")
    model.body.validate(model.input_names)
    _validate_outputs(model)
    _validate_figures(model)
    for each in model.derived:
        reads = formula.columns(formula.parse(each.formula))
        require(reads == [source.name for source in each.sources] != [], "a derived column is malformed")
    if stream := model.stream:
        stream.validate(model.inputs)
        require(not model.fleet, "a fleet has no stream")
    if model.anomaly:
        model.anomaly.validate(len(model.inputs), stream)
        require(len(model.outputs) == 1 and not model.classes, "an anomaly model has one score")


def _validate_outputs(model: Model) -> None:
    if model.classes:
        count = len(model.classes.labels)
        votes = model.classes.probability == "votes"
        require(isinstance(model.body, Trees) or not votes, "only trees have votes")
        scores = count if count > 2 or votes else 1
        require(count >= 2 and model.body.width == scores, "its body does not match the classes")
        require(len(set(model.classes.labels)) == count, "two classes share a label")
        require(len(model.outputs) == 1 and model.classes.gap >= 0, "its classes are malformed")
    else:
        require(model.body.width == len(model.outputs), "its body does not match the outputs")
    if model.fleet:
        require(model.linear and not model.classes, "only a linear regression has a fleet")
        assert model.linear
        model.fleet.validate(model.linear)
    plain = model.classes or isinstance(model.body, Trees)
    require(not (plain and any(model.inverses)), "this kind of model has no target transforms")
    for output, undo in zip(model.outputs, model.inverses, strict=True):
        require(not undo or formula.columns(undo) == [output.name], "an output's form reads another column")


def _validate_figures(model: Model) -> None:
    spans = [(each.min, each.max) for each in model.inputs] + [(each.min, each.max) for each in model.outputs]
    require(np.isfinite(spans).all(), "a number is not finite")
    require(all(low <= high for low, high in spans), "a range is reversed")
    require(0 <= (model.widening or 0) < np.inf, "its widening is impossible")
    require(model.rows >= 0, "its row count is negative")
    require(not any((each.rmse or 0) < 0 for each in model.outputs), "an error is negative")
    require(
        all(0 <= (each.decimals or 0) <= 30 for each in model.inputs), "an input's decimals are impossible"
    )
