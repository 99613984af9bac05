"""Does this header keep the promises of its contract? It is compiled as it is, and run."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from mcugen.data import Table
from mcugen.data.columns import has_targets, model_columns
from mcugen.errors import McugenError
from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.model.score import Score, score
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.spec.contract import Contract, FixedContract
from mcugen.spec.out_of_range import OutOfRange, out_of_range, samples_out_of_range
from mcugen.support.arrays import Floats
from mcugen.support.progress import progress
from mcugen.targets.chips import Chip
from mcugen.verification import as_written, budgets, firmware, host, inverse, memory, samples, streams
from mcugen.verification.entry_points import Answers, Arguments, Array, EntryPoint, entry_points, wrappers
from mcugen.verification.judge import Judge, Verdict
from mcugen.verification.options import VerifyOptions
from mcugen.verification.record_judge import RecordJudge
from mcugen.verification.records import load_trials, trim_trials
from mcugen.verification.result import Check, Cost, Run, Verification
from mcugen.verification.tools import HeaderFailure, TooLarge
from mcugen.verification.units import with_records

_CHIP_ROWS = 1000  # of each kind, for predict
_OTHER_CHIP_ROWS = 150  # in all, for each other entry point
_TARES = 12  # that are timed on a chip
_OTHER_CELLS = 12_000  # the same on the host, of each kind, times the inputs
_DATA_CELLS = 1 << 21  # more rows than this allows are sampled evenly


def examine_file(
    model: Model,
    source: bytes,
    path: str,
    table: Table | None = None,
    options: VerifyOptions = VerifyOptions(),
) -> Verification:
    """Check that a header is this model's and unedited, and then `examine` it."""
    text = contracts.as_text(source)
    try:
        contract = contract_for(model, text)
    except McugenError as error:
        return Verification(path, checks=[Check("text", str(error))])
    result = examine(contract, model, source, path, table, options)
    result.checks.insert(0, Check("text", split.fault(text)))
    return result


def contract_for(model: Model, text: str) -> Contract:
    contract, version = contracts.read(text), contracts.maker(text)
    if contract is None and version and version.startswith("0.1."):
        raise McugenError(
            f"It was made by mcugen {version}, whose headers do not carry what verify needs. "
            "Export it once more; the new header will verify under every later release."
        )
    if contract is None:
        raise McugenError("It was edited: its contract is gone." if version else "mcugen did not write it.")
    names = [field.name for field in (*contract.inputs, *contract.outputs)]
    if contract.fingerprint != model.fingerprint or names != [*model.input_names, *model.output_names]:
        raise McugenError("It is stale, or was made from another model. Export it again.")
    return contract


def examine(
    contract: Contract,
    model: Model,
    source: bytes,
    path: str,
    table: Table | None = None,
    options: VerifyOptions = VerifyOptions(),
    program: FixedProgram | None = None,
    test: Table | None = None,
) -> Verification:
    """Run `source` on the host and on the chips, and hold it to the contract and the budgets."""
    result = Verification(path, contract, model, parts=options.parts)
    result.not_run = {
        part.name: f"its core, {part.foreign}, cannot be simulated" for part in result.parts if part.foreign
    }
    given = {name: each for name, each in {"data": table, "test": test}.items() if each is not None}
    parts = [_data_rows(model, each, options) for each in given.values()]
    width = len(model.inputs)
    for name, part in zip(given, parts, strict=True):
        if found := _out_of_range(contract, model, given[name], part[:, :width]):
            result.out_of_range[name] = found
    readings = np.concatenate([part[:, :width] for part in parts]) if parts else None
    truths = [part[:, width:] for part in parts if part.shape[1] > width]
    result.lacks_targets = bool(parts) and not truths and not model.anomaly
    budgets.require_measurable(options, result, has_data=bool(parts), has_truth=bool(truths))
    tables = [each for each in (table, test) if each is not None and truths and model.fleet]
    with (
        progress(f"Verifying {Path(path).name}"),
        open_bench(contract, model, source, readings, program, tables) as bench,
    ):
        with checking(result, "host"):
            bench.on_host(result, truths)
        for chip in options.chips:
            with checking(result, chip.name), memory.standing_in(result, chip, options):
                bench.on_chip(result, chip)
    result.checks += [*memory.checks(result), *budgets.checks(options, result)]
    return result


def _out_of_range(contract: Contract, model: Model, table: Table, readings: Floats) -> OutOfRange | None:
    if contract.samples:
        return samples_out_of_range(model, contract.samples, table)
    return out_of_range(model.input_names, [(each.low, each.high) for each in contract.inputs], readings)


def weigh(
    contract: Contract, model: Model, source: bytes, tables: Sequence[Table], options: VerifyOptions
) -> Verification:
    """Only what `examine` would measure of predict on each chip, held to budgets and parts' memory."""
    result = Verification("", contract, model, parts=options.parts)
    if not options.chips:
        return result
    parts = [_data_rows(model, each, options)[:, : len(model.inputs)] for each in tables]
    readings = np.concatenate(parts) if parts else None
    with open_bench(contract, model, source, readings) as bench:
        for chip in options.chips:
            cost = None
            with checking(result, f"room on {chip.name}"):
                cost, _ = bench.measure(chip)
            result.runs.append(Run(chip.name, 0, [], cost=cost))
    result.checks += budgets.checks(replace(options, max_rmse=None, max_error=None), result)
    result.checks += memory.checks(result)
    return result


@contextmanager
def open_bench(
    contract: Contract,
    model: Model,
    source: bytes,
    readings: Floats | None,
    program: FixedProgram | None = None,
    tables: Sequence[Table] = (),
) -> Iterator["Bench"]:
    """`tables` are a fleet's rows, from which its units' records are made."""
    with tempfile.TemporaryDirectory(prefix="mcugen") as name:
        folder = Path(name)
        if contract.split:
            source, code = (part.encode() for part in split.renamed(contracts.as_text(source), "subject.h"))
            (folder / "subject.c").write_bytes(code)
        (folder / "subject.h").write_bytes(source)
        if calibration := contract.calibration_of(model):
            yield _RecordBench(RecordJudge(contract, model, calibration, program), readings, folder, tables)
        elif model.stream:
            yield _StreamBench(streams.StreamJudge(contract, model, program), readings, folder)
        else:
            yield Bench(Judge(contract, model, program), readings, folder)


@contextmanager
def checking(result: Verification, name: str) -> Iterator[None]:
    try:
        yield
    except HeaderFailure as failure:
        result.checks.append(Check(name, str(failure)))
    else:
        result.checks.append(Check(name))


def _data_rows(model: Model, table: Table, options: VerifyOptions) -> Floats:
    """The complete rows' inputs, and then their targets if the table has them."""
    # --max-error is a promise about every row, so then none is skipped.
    every = table.shown * len(model.inputs) // _DATA_CELLS + 1 if options.max_error is None else 1
    values = model_columns(model, table, has_targets(model, table), every=every)
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        raise McugenError("The data has no row with all of the model's columns.")
    return values


class Bench:
    """Each entry point has its rows. The host runs all of them, and a chip the first few."""

    def __init__(self, judge: Judge, readings: Floats | None, folder: Path) -> None:
        self.judge, self.readings, self.folder = judge, readings, folder
        self.contract, self.model = judge.contract, judge.model
        self.entries = entry_points(self.contract, self.model)
        self.samples = judge.domain.samples(self.model, readings)
        self.rows = {entry.name: self._rows(entry, readings) for entry in self.entries}
        self.host_answers: dict[str, Answers] = {}
        if isinstance(self.contract, FixedContract) and self.contract.inverse:
            words = judge.words if isinstance(judge, RecordJudge) else None
            self.rows["inverse"] = inverse.trials(self.contract, words)
            self.entries.append(inverse.entry_point(self.rows["inverse"]))

    def _rows(self, entry: EntryPoint, readings: Floats | None) -> Arguments:
        few = max(_OTHER_CELLS // len(self.contract.inputs), 100)
        match entry.name:
            case "predict":
                return np.concatenate([self.samples.mixed(_CHIP_ROWS), self.samples.every()])
            case "predict_unchecked":  # predict's first rows, so that the two can be compared
                return self.samples.mixed(_CHIP_ROWS)
            case "predict_int32":
                return samples.wrapping(self.samples.mixed(few))
            case "predict_float":
                domain = self.judge.floats
                real = domain.samples(self.model, readings)
                # Whole readings would hide a header that rounds them to its steps.
                return np.concatenate([real.mixed(few // 2), real.special, domain.uniform(few), real.typical])
        if isinstance(entry.x, Array) and entry.x != self.entries[0].x:
            return np.zeros((1, 1))  # it takes no input
        return np.concatenate([self.samples.mixed(few), self.samples.special])

    def on_host(self, result: Verification, truths: list[Floats]) -> None:
        """`truths` holds the targets of the data's rows, and then those of the test rows."""
        code = wrappers(self.contract, self.model, self.entries, aligned=True)
        answers = host.call(code, [(entry, self.rows[entry.name]) for entry in self.entries], self.folder)
        self.host_answers = dict(zip(self.rows, answers, strict=True))
        verdicts = {
            name: self.judge.verdict(name, x, self.host_answers[name]) for name, x in self.rows.items()
        }
        tried = len(self.rows["predict"]) - 3 * _CHIP_ROWS
        result.runs.append(Run("host", tried, list(verdicts["predict"].worst), self.samples.exhaustive))
        result.on_data, result.on_test = [*self._scores(truths), None, None][:2]
        result.apart_from_steps = self._scores_apart_from_steps(truths)
        for name, verdict in verdicts.items():
            require_passed(name, verdict)
        if "predict_unchecked" in self.rows:
            self._require_the_bits_of_predict()
        if self.readings is not None:
            result.notes += self._as_written(self.readings)

    def _as_written(self, readings: Floats) -> list[str]:
        answers = self.host_answers["predict"][3 * _CHIP_ROWS :][: len(readings)]
        if not isinstance(self.contract, FixedContract):
            return as_written.require_float_answers(self.judge, "predict", readings, answers)
        notes = as_written.rounded_to_other_leaves(self.judge, readings, answers)
        if "predict_float" in self.rows:
            answers = self.host_answers["predict_float"][-len(readings) :]
            notes += as_written.require_float_answers(self.judge, "predict_float", readings, answers)
        return notes

    def _require_the_bits_of_predict(self) -> None:
        x, unchecked = self.rows["predict_unchecked"], self.host_answers["predict_unchecked"]
        checked = self.host_answers["predict"][: len(x)]
        in_range = Answers(np.where(checked.ok[:, None], checked.y, 0), checked.ok)
        fault = self.judge.difference(x, unchecked, in_range, "predict")
        require_passed("predict_unchecked", Verdict(fault))

    def _scores(self, truths: list[Floats]) -> list[Score]:
        y = self.judge.outputs(self.host_answers["predict"][3 * _CHIP_ROWS :])
        return _scored(y, truths, len(self.model.classes.labels) if self.model.classes else 0)

    def _scores_apart_from_steps(self, truths: list[Floats]) -> list[Score]:
        moved = None if self.readings is None else as_written.moved_by_given_steps(self.judge, self.readings)
        if moved is None:
            return []
        y = self.judge.outputs(self.host_answers["predict"][3 * _CHIP_ROWS :])
        return _scored(y[: len(moved)] - moved, truths, classes=0)

    def measure(self, chip: Chip) -> tuple[Cost, bytes]:
        """predict's cost, and its outputs."""
        predict, x = self.entries[0], self.rows["predict"][: 3 * _CHIP_ROWS]
        run = firmware.measure(chip, self._call(predict, chip), predict.pack(x, chip.aligned), self.folder)
        mean = float(run.times[::3].mean())  # over the typical rows
        cost = Cost(chip.toolchain.unit, mean, int(run.times.max()), run.flash, run.ram, run.stack)
        return cost, run.outputs

    def on_chip(self, result: Verification, chip: Chip) -> None:
        predict, *others = (entry for entry in self.entries if entry.on_chips)
        cost, outputs = self.measure(chip)
        verdict = self._verdict(predict, chip, outputs)
        run = Run(chip.name, len(predict.unpack(outputs, chip.aligned).y), list(verdict.worst), cost=cost)
        result.runs.append(run)
        require_passed("predict", verdict)
        for entry in others:
            packed = entry.pack(
                self.rows[entry.name][: entry.most_on_chips or _OTHER_CHIP_ROWS], chip.aligned
            )
            try:
                outputs = self._run(result, chip, entry, packed)
            except TooLarge:
                run.too_large.append(entry.name)  # firmware that does not call it is none the worse
            except HeaderFailure as failure:
                raise HeaderFailure(f"{entry.name}: {failure}") from failure
            else:
                require_passed(entry.name, self._verdict(entry, chip, outputs))

    def _run(self, result: Verification, chip: Chip, entry: EntryPoint, inputs: bytes) -> bytes:
        """Firmware must find room and time for the self-test at boot, so that is measured too."""
        if entry.name != "self_test":
            return firmware.run(chip, self._call(entry, chip), inputs, self.folder)
        run = firmware.measure(chip, self._call(entry, chip), inputs, self.folder)
        time = int(run.times.max())
        cost = Cost(chip.toolchain.unit, time, time, run.flash, run.ram, run.stack)
        result.runs[-1] = replace(result.runs[-1], self_test=cost)
        return run.outputs

    def _call(self, entry: EntryPoint, chip: Chip) -> firmware.CallCode:
        stem = f"mcugen_{entry.name}"
        code = wrappers(self.contract, self.model, [entry], chip.aligned)
        return firmware.CallCode(
            code, f"{stem}_in mcugen_x", f"{stem}_out mcugen_y", f"{stem}(mcugen_x, mcugen_y);"
        )

    def _verdict(self, entry: EntryPoint, chip: Chip, outputs: bytes) -> Verdict:
        answers = entry.unpack(outputs, chip.aligned)
        x = self.rows[entry.name][: len(answers.y)]
        return self.verdict(entry, x, answers, self.host_answers.get(entry.name))

    def verdict(self, entry: EntryPoint, x: Arguments, answers: Answers, on_host: Answers | None) -> Verdict:
        """On a chip's answers. Integers must also be the host's, bit for bit."""
        fault, worst = self.judge.verdict(entry.name, x, answers)
        if entry.integers_only and on_host:
            fault = fault or self.judge.difference(x, answers, on_host[: len(x)], "the host")
        return Verdict(fault, worst)


class _StreamBench(Bench):
    """For a header with a stream. What firmware pays for is push."""

    def _rows(self, entry: EntryPoint, readings: Floats | None) -> Arguments:
        assert self.model.stream
        if entry.name in streams.ENTRIES:
            return streams.trials(entry.name, self.contract, self.model.stream)
        return super()._rows(entry, readings)

    def measure(self, chip: Chip) -> tuple[Cost, bytes]:
        assert self.model.stream
        predict, x = self.entries[0], self.rows["predict"][:_OTHER_CHIP_ROWS]
        outputs = firmware.run(chip, self._call(predict, chip), predict.pack(x, chip.aligned), self.folder)
        return streams.measure_push(self.contract, self.model.stream, chip, self.folder), outputs


class _RecordBench(Bench):
    """For a header with a cal. A fleet's data is scored with each unit's own record."""

    def __init__(
        self, judge: RecordJudge, readings: Floats | None, folder: Path, tables: Sequence[Table]
    ) -> None:
        super().__init__(judge, readings, folder)
        self.record_judge, words, domain = judge, judge.words, judge.domain
        self.entries += words.entry_points()
        x = self.samples.mixed(_CHIP_ROWS)
        self.own, self.left_out = with_records(self.model, tables) if tables else ([], [])
        data = [
            words.loads(domain.taken(each.x), [(record, b"") for record in each.records]) for each in self.own
        ]
        self.rows["records"] = np.concatenate([load_trials(words, x), *data])
        if "predict_float" in self.rows:
            self.rows["records_float"] = load_trials(words, self.rows["predict_float"])
        inside = x[domain.inside(x).all(axis=1)]
        self.rows["trims"] = trim_trials(words, inside, domain.real(inside))

    def on_host(self, result: Verification, truths: list[Floats]) -> None:
        result.left_out = self.left_out
        super().on_host(result, truths)

    def on_chip(self, result: Verification, chip: Chip) -> None:
        super().on_chip(result, chip)
        if "trims" not in result.runs[-1].too_large:
            tare = self.record_judge.words.tare
            packed = tare.pack(self.rows["trims"][:_TARES], chip.aligned)
            times = firmware.measure(chip, self._call(tare, chip), packed, self.folder).times
            result.runs[-1] = replace(result.runs[-1], tare=int(times.max()))

    def _scores(self, truths: list[Floats]) -> list[Score]:
        if not self.model.fleet:
            return super()._scores(truths)
        truths = [each.y for each in self.own]
        last = self.host_answers["records"][len(self.rows["records"]) - sum(map(len, truths)) :]
        return _scored(self.record_judge.answers_after_loading(last), truths, classes=0)


def _scored(y: Floats, truths: list[Floats], classes: int) -> list[Score]:
    """Each part of the answers in turn."""
    parts = np.split(y, np.cumsum([len(truth) for truth in truths], dtype=np.int64))
    return [score(truth, part, classes) for part, truth in zip(parts, truths, strict=False)]


def require_passed(entry: str, verdict: Verdict) -> None:
    if verdict.fault:
        raise HeaderFailure(
            verdict.fault.message if entry == "predict" else f"{entry}: {verdict.fault.message}"
        )
