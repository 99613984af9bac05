"""`train`: from a table to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcugen.api.command import command_line
from mcugen.api.layouts import LayoutOptions, predecessor
from mcugen.api.notebook import Model, warn
from mcugen.data import Data, ReadOptions, Table, read_table
from mcugen.data.standards import TEMPERATURE, SensorOptions, require_one_answer
from mcugen.data.targets import as_columns, pair_as_columns
from mcugen.errors import McugenError
from mcugen.model.file import model_at, require_replaceable
from mcugen.report.options import ReportOptions
from mcugen.report.origin import Origin
from mcugen.report.summary import trials_table
from mcugen.support import files
from mcugen.support.options import Options, ReplacingOptions, takes
from mcugen.support.terminal import aligned
from mcugen.training.dataset.roles import assign_roles
from mcugen.training.estimators.descent import Diverged
from mcugen.training.fit import fit
from mcugen.training.holdout import split
from mcugen.training.options import Share, TrainOptions
from mcugen.training.result import Training
from mcugen.training.selection.models import OverBudget
from mcugen.training.stream.fit import fit_any
from mcugen.training.stream.folds import split_runs
from mcugen.training.stream.request import uses_time

if TYPE_CHECKING:
    from mcugen.api.fitting import Budget

OPTIONS = (TrainOptions, SensorOptions, LayoutOptions, ReadOptions, ReportOptions)


@takes(*OPTIONS)
def train(data: Data | None = None, target: Any = None, **options: Any) -> Model:
    """Fit a model to `data`: a path, several paths, a data frame, a dict of columns or an array.

    `target` names the columns to predict, or holds their values. `test` is more data, or a pair (X, y).
    `options` are those of `mcugen train`, as text or as Python values: `degree=2`, `hidden=(16, 8)`.
    A `formula` or a `sensor` takes the place of both. The models "ellipsoid" and "anomaly" need no target.
    What the summary warns of is issued as a McugenWarning.
    """
    training, _ = train_and_save(data, target, None, options)
    warn(training.findings)
    return Model.of(training.model, training)


def train_and_save(
    data: Data | None, target: Any, path: Path | None, options: Mapping[str, Any]
) -> tuple[Training, list[Path]]:
    """The run, and the files written: the model at `path`, and the pictures that were asked for."""
    job = TrainingJob.read(data, target, options)
    files.keep_apart(job.sources, [path, job.pictures.plot, job.pictures.report])
    if job.options.input and not (job.options.formula or job.options.unit):
        raise McugenError(
            "In train, --input gives the ranges of a --formula or a fleet. A header's ranges go to export."
        )
    files.keep_kind(path, ".json")
    model_at(path)  # refused before the fit, which can be long
    table, test = job.tables()
    training = job.succeeding(
        path, job.fit(table, test), table, test, ReplacingOptions.read(options).new_interface
    )
    if test is not None:
        from mcugen.spec.out_of_range import beyond_default_ranges  # most runs need no part of a header

        beyond = beyond_default_ranges(training.model, test)
        training = replace(training, findings=(*training.findings, *beyond))
    contents: dict[Path, str | bytes] = {path: training.model.to_json()} if path else {}
    contents |= job.illustrations(
        training, Origin(job.command("train", more=("-o", str(path)) if path else ()))
    )
    files.write_all(contents)
    return training, list(contents)


def _for_a_standard(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """A standard's rows are exact, so the curve goes through them, unless another model is asked for."""
    polynomial = options.get("degree") is not None or options.get("features") in ("auto", ("auto",), ["auto"])
    if polynomial or options.get("model") not in (None, "curve"):
        return options
    return {**options, "model": "curve", "exact": True}


@dataclass(frozen=True)
class TrainingJob:
    """The data and the validated options of a run: what `train` and `build` share."""

    data: Data | None  # a formula and a sensor have none
    options: TrainOptions
    reading: ReadOptions
    pictures: ReportOptions
    layout: LayoutOptions
    standard: SensorOptions

    @classmethod
    def read(cls, data: Data | None, target: Any, options: Mapping[str, Any]) -> "TrainingJob":
        data, standard = None if isinstance(data, list) and not data else data, SensorOptions.read(options)
        sources = (data is not None) + bool(options.get("formula")) + bool(standard.sensor)
        if not sources:
            raise McugenError("Name a data file, or give a --sensor or a --formula.")
        if sources > 1:
            raise McugenError(
                "--formula and --sensor each take the place of the data, so give one or the other."
            )
        if data is not None:
            data, target = as_columns(data, target)
        elif standard.sensor:
            target, options = target or TEMPERATURE, _for_a_standard(options)
        elif any(map(options.get, ("plot", "report", "derive"))):
            raise McugenError("--plot, --report and --derive work on data, and a --formula has none.")
        fitting = TrainOptions.read({**options, "target": target})
        layout = LayoutOptions.read(options)
        layout.require_suitable(fitting.unit)
        return cls(data, fitting, ReadOptions.read(options), ReportOptions.read(options), layout, standard)

    @property
    def sources(self) -> list[files.PathLike]:
        """The files that it reads."""
        return [
            path
            for each in (self.data, self.options.test, self.reading.join)
            for path in files.paths_in(each)
        ]

    def tables(self) -> tuple[Table | None, Table | None]:
        """The rows to fit, and those of `--test`."""
        data = sensor.table() if (sensor := self.standard.sensor) else self.data
        if data is None:
            return None, None
        table, test = read_table(data, self.reading, self._wanted, self._identifiers), self.options.test
        if sensor and len(inputs := assign_roles(table, self.options).inputs) == 1:
            require_one_answer(table, inputs[0])
        if not isinstance(test, Share):
            return table, self._test_table(table)
        if uses_time(table, self.options):
            return split_runs(table, test, self.options)
        return split(table, test, self.options.group)

    def fit(self, table: Table | None, test: Table | None, budget: "Budget | None" = None) -> Training:
        """A descent that diverges still draws its cost, since that is the lesson."""
        if table is None:
            from mcugen.training.estimators.typed import from_formulas

            return from_formulas(self.options)
        try:
            training = fit_any(table, self.options, test, weigh=budget.costs_of if budget else None)
        except OverBudget as error:
            raise McugenError(f"{error}\n{aligned(trials_table(error.training))}") from error
        except Diverged as error:
            if not (plot := self.pictures.plot):
                raise
            from mcugen.report import convergence, drawing

            files.keep_apart(self.sources, [plot])
            files.write(
                plot, drawing.as_bytes(drawing.figure([convergence.cost_panel(error.runs)]), plot.suffix)
            )
            raise Diverged(f"{error} {plot} shows the cost.", error.runs) from error
        if training.trials and budget and budget.binding and budget.exporting.fixed:
            training = replace(training, chosen=f"{training.chosen} --fixed")
        return training

    def succeeding(
        self,
        path: Path | None,
        training: Training,
        table: Table | None,
        test: Table | None,
        new_interface: bool,
    ) -> Training:
        """The run to save at `path`. A fleet that follows another is fitted again, in that one's layout."""
        if table is not None and (found := predecessor(training.model, path, self.layout.layout_from)):
            source, shipped = found
            training = fit(table, self.options, test, shipped=shipped)
            kept = f"The layout is that of {source}, and no limit is narrower: shipped records still load."
            training = replace(training, notes=(*training.notes, kept))
        require_replaceable(path, training.model, new_interface)
        return training

    def command(self, verb: str, *options: Options, more: tuple[str, ...] = ()) -> str:
        return command_line(
            verb, self.data, self.standard, self.options, self.layout, self.reading, *options, more=more
        )

    def illustrations(self, training: Training, origin: Origin) -> dict[Path, str | bytes]:
        """The contents of the files of `--plot` and `--report`, for `files.write_all`."""
        contents: dict[Path, str | bytes] = {}
        if plot := self.pictures.plot:
            from mcugen.report import pictures

            contents[plot] = pictures.plot(training, plot.suffix)
        if report := self.pictures.report:
            from mcugen.report.page import page

            contents[report] = page(training, origin)
        return contents

    def _test_table(self, table: Table) -> Table | None:
        """The model derives its columns there, unless the rows have them, as a board's log would."""
        if self.options.test is None:
            return None
        test = pair_as_columns(self.options.test, table, self.options.target)
        suffixes = [Path(path).suffix.lower() for path in files.paths_in(test)]
        has_sheets = any(suffix.startswith((".xls", ".ods")) for suffix in suffixes)
        reading = replace(
            self.reading, derive=(), table=None, sheet=self.reading.sheet if has_sheets else None
        )
        return read_table(test, reading, self._wanted, self._identifiers)

    @property
    def _wanted(self) -> list[str]:
        return [*self.options.target, *self.options.features, *self.reading.derive]

    @property
    def _identifiers(self) -> list[str]:
        return [name for name in (self.options.unit, self.options.group, self.options.recording) if name]
