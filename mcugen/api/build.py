"""`build`: train, export and verify in one go."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcugen.api import notebook, train
from mcugen.api.checking import CheckOptions, up_to_date
from mcugen.api.export import files_of
from mcugen.api.fitting import Budget, require_within
from mcugen.api.notebook import warn
from mcugen.data import Data, Table
from mcugen.emit import packages
from mcugen.emit.header import Header
from mcugen.errors import McugenError, MissingToolError
from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.report.origin import Origin
from mcugen.report.verdicts import junit
from mcugen.spec import contract as contracts
from mcugen.spec.options import ExportOptions, PlacementOptions
from mcugen.support import ctext, files
from mcugen.support.options import takes
from mcugen.training.result import Training
from mcugen.verification.examine import examine
from mcugen.verification.options import VerifyOptions
from mcugen.verification.result import Verification

OPTIONS = (*train.OPTIONS, ExportOptions, PlacementOptions, VerifyOptions, CheckOptions)


@dataclass
class Build:
    training: Training
    headers: dict[Path, Header] = field(default_factory=dict)
    results: list[Verification] = field(default_factory=list)  # one per header
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    stale: list[Path] = field(default_factory=list)  # headers of an earlier model, left in the folder
    unverified: str | None = None  # the tool that is missing

    @property
    def model(self) -> notebook.Model:
        return notebook.Model.of(self.training.model, self.training)

    def __repr__(self) -> str:
        state = "failed" if self.failed else "verified" if self.passed else "not verified"
        return f"<Build {state}; wrote {', '.join(map(str, self.written)) or 'nothing'}>"

    @property
    def failed(self) -> bool:
        """Whether a check failed. One that could not be made is neither failed nor passed."""
        return any(each.failures for each in self.results)

    @property
    def passed(self) -> bool:
        return all(self.results)

    def __bool__(self) -> bool:
        return self.passed


@takes(*OPTIONS)
def build(
    data: Data | None = None,
    target: Any = None,
    out: files.PathLike = "out",
    **options: Any,
) -> Build:
    """Train, make the headers and verify them. If no check fails, write them and NAME.json into `out`.

    The options are those of `train`, `export` and `verify`. `fixed=True` or `fixed=False` makes one header.
    """
    result = run_build(data, target, out, options)
    warn([*result.training.findings, *result.refusals])
    return result


def run_build(data: Data | None, target: Any, out: files.PathLike, options: Mapping[str, Any]) -> Build:
    folder = _folder(out)
    job, checking = train.TrainingJob.read(data, target, options), VerifyOptions.read(options)
    exporting, placement = ExportOptions.read(options), PlacementOptions.read(options)
    check = CheckOptions.read(options).check
    table, test = job.tables()
    tables = [each for each in (table, test) if each is not None]
    # Where both kinds are made, --model auto chooses for the fixed one, which is what suits a small chip.
    budget = Budget(_kinds(exporting, "model", options)[-1], checking, tables)
    training = job.fit(table, test, budget)
    checking.require_suitable(training.model)
    subject = "sphere" if training.model.kind == "ellipsoid" else "_".join(training.model.output_names)
    name = exporting.name or ctext.identifier(subject, "model")
    model_file = folder / f"{name}.json"
    files.keep_apart(job.sources, [model_file])
    result = Build(job.succeeding(model_file, training, table, test, placement.new_interface or check))
    model = result.training.model
    table = None if table is None else _judged_rows(result.training, table, exporting)

    kinds = _kinds(exporting, name, options)
    _make_headers(result, folder, budget, kinds, auto=job.options.model == "auto")
    if placement.package:
        result.headers = _in_packages(result.headers, several=len(kinds) > 1)

    pictures = [job.pictures.plot, job.pictures.report]
    files.keep_apart(job.sources, [model_file, *result.headers, *pictures, checking.junit])
    contents = {model_file: model.to_json(), **_header_files(result, placement, check)}

    _verify(result, table, test, checking)
    if check:
        _compare(result, contents)
    if result.failed or check:
        contents = {}  # the last good model and headers stay; the reports say what is wrong with these
    one_float_header = ("--float",) if len(kinds) == 1 and not exporting.fixed else ()
    command = job.command(
        "build", exporting, placement, checking, more=(*one_float_header, "-o", str(folder))
    )
    calls = {path.name: header.example for path, header in result.headers.items()}
    contents |= job.illustrations(result.training, Origin(command, result.results, calls))
    if checking.junit:
        contents[checking.junit] = junit(result.results, result.unverified)
    files.write_all(contents)
    result.written = list(contents)
    if not result.failed:
        neighbours = (folder / f"{each}.h" for each in (name, *_suffixed(name)))
        result.stale = [path for path in neighbours if _is_of_another_model(path, model)]
    return result


def _folder(out: files.PathLike) -> Path:
    folder = Path(out)
    if folder.suffix.lower() in (".h", ".json", ".zip") and not folder.is_dir():
        raise McugenError(
            f"build writes several files, so -o takes a folder, not {folder}. --name names them."
        )
    return folder


def _judged_rows(training: Training, table: Table, exporting: ExportOptions) -> Table:
    """The rows that errors and budgets count: all but the bad ones that --robust left out."""
    if training.bad_rows:
        table = table.without(training.bad_rows.index.tolist())
    if training.model.is_reference and exporting.max_error:
        require_within(training.model, table, exporting.max_error)
    return table


def _kinds(exporting: ExportOptions, name: str, options: Mapping[str, Any]) -> list[ExportOptions]:
    """One header where the options choose a kind, and otherwise both."""
    if exporting.fixed or options.get("fixed") is not None:
        return [replace(exporting, name=name)]
    as_float, as_fixed = _suffixed(name)
    return [replace(exporting, name=as_float), replace(exporting, name=as_fixed, fixed=True)]


def _suffixed(name: str) -> list[str]:
    """The names of both kinds of header. A long name is cut first, or it would lose what tells them apart."""
    stem = name[: ctext.LONGEST_NAME - len("_float")].rstrip("_")
    return [f"{stem}_float", f"{stem}_fixed"]


def _make_headers(
    result: Build, folder: Path, budget: Budget, kinds: list[ExportOptions], auto: bool
) -> None:
    """One kind may be refused while the other is made."""
    for each in kinds:
        optional = auto and each.fixed != budget.exporting.fixed
        try:
            _make_header(result, folder, replace(budget, exporting=each), auto or budget.binding, optional)
        except McugenError as error:
            result.refusals.append(str(error))
    if not result.headers:
        raise McugenError("\n".join(dict.fromkeys(result.refusals)))


def _header_files(result: Build, placement: PlacementOptions, check: bool) -> dict[Path, str | bytes]:
    """A check replaces nothing, so it refuses nothing that is in the way."""
    contents: dict[Path, str | bytes] = {}
    for path, header in result.headers.items():
        destination = path.parents[1] if placement.package else path
        if not check:
            contents |= files_of(header, destination, placement)
        elif placement.package:
            members = packages.members_of(header, placement.package)
            contents |= {destination / member: content for member, content in members.items()}
        else:
            contents |= header.contents(path)
    return contents


def _in_packages(headers: Mapping[Path, Header], several: bool) -> dict[Path, Header]:
    """As `export --as` lays one out. Of several kinds, each has a folder of its own."""
    return {
        (path.with_suffix("") if several else path.parent) / "src" / path.name: header
        for path, header in headers.items()
    }


def _make_header(result: Build, folder: Path, budget: Budget, measured: bool, optional: bool) -> None:
    """An `optional` header that misses a budget is left out, where any other fails the build."""
    model, name = result.training.model, budget.exporting.name
    try:
        weighed = budget.weighed(model) if measured else None
    except MissingToolError:
        weighed = None  # verifying will say what is missing
    if optional and weighed and weighed.result.failures:
        result.notes.append(f"{name}.h is left out: {weighed.result.failures[0]}")
        if not budget.binding:  # under a budget, the options to paste already say so
            result.training = replace(result.training, chosen=f"{result.training.chosen} --fixed")
        return
    header = weighed.header if weighed else budget.header(model)
    if header.design.options.optimize != budget.exporting.optimize:
        result.notes.append(f"{name}.h has the compact form (--optimize size), to fit in flash.")
    result.headers[folder / f"{name}.h"] = header


def _verify(result: Build, table: Table | None, test: Table | None, options: VerifyOptions) -> None:
    for path, header in result.headers.items():
        try:
            result.results.append(examine_header(header, str(path), table, options, test))
        except MissingToolError as error:
            result.unverified = str(error)
            result.results.append(Verification(str(path), header.contract, header.design.model))


def _compare(result: Build, contents: Mapping[Path, str | bytes]) -> None:
    """Files that are up to date do not make a header pass which could not be verified."""
    found = up_to_date(contents)
    if found.failure or not result.unverified:
        result.results[0].checks.append(found)
    if not found.failure:
        result.notes.append(f"Up to date: {', '.join(map(str, contents))}.")


def examine_header(
    header: Header,
    path: str,
    table: Table | None = None,
    options: VerifyOptions = VerifyOptions(),
    test: Table | None = None,
) -> Verification:
    """Verify a header that was just made. Its Program is at hand, so its very bits are known."""
    program = header.design.program if isinstance(header.design.program, FixedProgram) else None
    return examine(
        header.contract, header.design.model, header.whole.encode(), path, table, options, program, test
    )


def _is_of_another_model(path: Path, model: Model) -> bool:
    text = contracts.as_text(path.read_bytes()) if path.is_file() else ""
    return bool(contracts.maker(text)) and model.fingerprint not in text
