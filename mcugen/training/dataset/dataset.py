"""The rows that a model is fitted to. They are streamed, so memory does not grow with their number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcugen import limits
from mcugen.data import Table
from mcugen.data.labels import encode
from mcugen.data.statistics import ColumnStatistics, InputStatistics
from mcugen.errors import McugenError
from mcugen.model import Input, formula
from mcugen.model.layers import feature_matrix
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.progress import progress
from mcugen.training.dataset.classes import distinct_labels
from mcugen.training.dataset.roles import Roles
from mcugen.training.dataset.rows import Rows, Sampler, join

_CHUNK_CELLS = 1 << 17  # fits in a processor's cache
_SAMPLE_ROWS, _SAMPLE_CELLS = 10_000, 1_000_000
_ROWS_PER_TERM = 10  # with fewer in the sample, cross-validating on it would overstate the error


@dataclass(frozen=True)
class RowStream:
    """The rows of a table that have every input and every target."""

    table: Table
    roles: Roles
    codes: Floats | None = None  # for a classifier: each table row's index in the labels, or NaN

    @property
    def numeric(self) -> list[str]:
        return [*self.roles.inputs, *(self.roles.targets if self.codes is None else ())]

    def chunks(self, label: str, terms: int = 0) -> Iterator[Rows]:
        """One pass over the rows, in pieces that suit a design matrix of this many terms."""
        width = max(terms, len(self.numeric), len(self.roles.features))
        size = max(_CHUNK_CELLS // width, min(4 * width, 4096))
        with progress(label, self.table.rows) as advance:
            for block in self.table.blocks(self.numeric):
                start = block.start
                for values in np.array_split(block.values, max(1, round(len(block.values) / size))):
                    if rows := self._complete(start, values):
                        yield rows
                    start += len(values)
                    advance(len(values))

    def emptiest(self) -> str:
        """A sentence about the column that costs the most rows."""
        columns, targets = self.numeric, self.roles.targets
        present = sum(np.isfinite(block.values).sum(axis=0) for block in self.table.blocks(columns))
        counts = dict(zip(columns, np.broadcast_to(present, len(columns)), strict=True))
        if self.codes is not None:
            counts[targets[0]] = np.isfinite(self.codes).sum()
        name = min(counts, key=counts.__getitem__)
        advice = "" if name in targets else " --ignore leaves an input out."
        return f"The emptiest column is {name}, with {counts[name]:,} values.{advice}"

    def _complete(self, start: int, values: Floats) -> Rows:
        index = np.arange(start, start + len(values))
        if self.codes is not None:
            values = np.column_stack([values, self.codes[index]])
        finite = np.isfinite(values)
        if not finite.all():
            complete = finite.all(axis=1)
            index, values = index[complete], values.T.compress(complete, axis=1).T
        inputs = len(self.roles.inputs)
        return Rows(index, values[:, :inputs], values[:, inputs:])


@dataclass(frozen=True)
class Dataset:
    """A RowStream, and what one pass over it finds."""

    stream: RowStream
    labels: tuple[str, ...]  # of a classifier's classes
    count: int
    inputs: tuple[Input, ...]
    readings: ColumnStatistics  # of the inputs
    targets: ColumnStatistics
    sample: Rows  # every row of a small table. Folds, selection and pictures use it

    @classmethod
    def read(cls, table: Table, roles: Roles, terms: int = 0) -> "Dataset":
        """`terms` is how many the model will have, which the sample must be able to carry."""
        if not roles.classify:
            return cls.of(RowStream(table, roles), (), terms)
        cells = table.labels(roles.targets[0])
        labelled = RowStream(table, roles, np.array([np.nan if cell is None else 0.0 for cell in cells]))
        complete = [cells[i] for rows in labelled.chunks("Finding the classes") for i in rows.index.tolist()]
        labels = distinct_labels(complete, roles.targets[0])
        return cls.of(replace(labelled, codes=encode(cells, labels)), labels, terms)

    @classmethod
    def of(cls, stream: RowStream, labels: tuple[str, ...] = (), terms: int = 0) -> "Dataset":
        roles, names = stream.roles, stream.roles.inputs
        inputs, targets = InputStatistics(len(names)), ColumnStatistics(len(roles.targets))
        sampler = Sampler(max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), _ROWS_PER_TERM * terms))
        for rows in stream.chunks("Surveying the rows"):
            _require_features(stream, rows)
            _require_transform(stream, rows)
            inputs.add(rows.x)
            targets.add(rows.y)
            sampler.add(rows)
        if not inputs.rows:
            raise McugenError(f"No row has every input and the target. {stream.emptiest()}")
        require_magnitudes(names, inputs)
        require_magnitudes(roles.targets, targets)
        described = inputs.inputs(names, [stream.table.missing(name) for name in names])
        return cls(stream, labels, inputs.rows, described, inputs, targets, sampler.sample)

    @property
    def table(self) -> Table:
        return self.stream.table

    @property
    def roles(self) -> Roles:
        return self.stream.roles

    @property
    def is_sampled(self) -> bool:
        return len(self.sample) < self.count

    def chunks(self, label: str, terms: int = 0) -> Iterator[Rows]:
        return self.stream.chunks(label, terms)

    def at(self, indices: Sequence[int]) -> Rows:
        """The rows with these places in the table."""
        return join([rows.take(np.isin(rows.index, indices)) for rows in self.chunks("Finding rows")])

    def without(self, indices: Sequence[int]) -> "Dataset":
        table = self.table.without(indices)
        return self.of(replace(self.stream, table=table), self.labels, len(self.sample) // _ROWS_PER_TERM)

    @cached_property
    def rows(self) -> Rows:
        """All of them at once, for an estimator that cannot stream."""
        return join(list(self.chunks("Loading the rows"))) if self.is_sampled else self.sample


def require_magnitudes(names: Sequence[str], columns: ColumnStatistics) -> None:
    for name, size in zip(names, columns.magnitude, strict=True):
        if size and not 1 / limits.MAGNITUDE <= size <= limits.MAGNITUDE:
            raise McugenError(
                f"{name} reaches {roughly(size)}, and a column's largest value must be between "
                f"{1 / limits.MAGNITUDE:g} and {limits.MAGNITUDE:g}. Change its units, or, if that "
                'value means "no reading", give it to --missing.'
            )


def _require_features(stream: RowStream, rows: Rows) -> None:
    """Refuse a row on which a feature's formula is undefined."""
    names = stream.roles.inputs
    formulas = [each for each in stream.roles.features if not isinstance(each, formula.Column)]
    if not formulas:
        return
    for row, j in np.argwhere(np.isnan(feature_matrix(formulas, names, rows.x)))[:1]:
        read = formula.columns(formulas[j])
        readings = ", ".join(f"{name} is {rows.x[row, names.index(name)]:.10g}" for name in read)
        raise McugenError(
            f"{formula.show(formulas[j])} is undefined at {stream.table.where(int(rows.index[row]))}, "
            f"where {readings}. Change the formula, or drop such rows with --missing COLUMN=VALUE."
        )


def _require_transform(stream: RowStream, rows: Rows) -> None:
    """Refuse a row whose target does not come back from its transform."""
    transform, targets = stream.roles.transform, stream.roles.targets
    if not transform:
        return
    fitted = transform.forward(rows.y)
    close = np.isclose(transform.back(fitted), rows.y, rtol=1e-6, atol=1e-6 * abs(rows.y).max(axis=0))
    for row, k in np.argwhere(~close)[:1]:
        fault = "is undefined" if np.isnan(fitted[row, k]) else "cannot be inverted"
        raise McugenError(
            f"The target {transform.text(k)} {fault} at {stream.table.where(int(rows.index[row]))}, "
            f"where {targets[k]} is {rows.y[row, k]:.10g}. "
            "Change the formula, or drop such rows with --missing COLUMN=VALUE."
        )
