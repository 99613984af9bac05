"""Judging what a testbench printed, as `examine` judges a simulated chip."""

import io
from dataclasses import dataclass

import numpy as np

from mcugen.spec import contract as contracts
from mcugen.spec.design import Design
from mcugen.verification import host, streams, tables, testbench
from mcugen.verification.entry_points import Answers, Arguments, EntryPoint, wrappers
from mcugen.verification.examine import Bench, checking, open_bench, require_passed
from mcugen.verification.host import Batch
from mcugen.verification.judge import Verdict
from mcugen.verification.result import Run, Verification
from mcugen.verification.testbench import Testbench, Timing, answer_bytes, calls_in, entries_of
from mcugen.verification.tools import HeaderFailure
from mcugen.verification.transcript import OPENING, Printed, Transcript

TARGET = "firmware"
_AGAIN = "Run mcugen testbench on this header, build the firmware again, and load it."


def judge(
    result: Verification, source: bytes, design: Design | None, transcript: Transcript, origin: str
) -> None:
    """Add the firmware's run and its check to a verification. `origin` is the port, or the log's path."""
    if not (result.contract and result.model):
        return
    with open_bench(result.contract, result.model, source, None) as bench, checking(result, TARGET):
        header = contracts.as_text(source)
        test, batches, runs = _runs_of_this_test(bench, header, design, transcript, origin)
        code = wrappers(bench.contract, bench.model, [entry for entry, _ in batches], aligned=True)
        on_host = host.call(code, batches, bench.folder)
        if batches is test.short and test.long_bytes:
            result.notes.append(f"The firmware ran the testbench's short form. {test.about_long_form}")
        for run in runs:
            verdicts = {
                entry.name: _verdict(bench, entry, x, answers, same)
                for (entry, x), answers, same in zip(batches, run.answers, on_host, strict=True)
            }
            if run is runs[0]:
                calls, nothing = calls_in(batches), Verdict(None, [0.0] * len(bench.contract.bounds))
                result.runs.append(
                    Run(
                        TARGET,
                        calls.get("predict", 0),
                        list(verdicts.get("predict", nothing).worst),
                        origin=origin,
                        calls={each.name: calls.get(each.name, 0) for each in entries_of(bench, header)},
                        seconds=_seconds(test.timing, run.ticks) if test.timing else None,
                    )
                )
            for name, verdict in verdicts.items():
                require_passed(name, verdict)


def _verdict(bench: Bench, entry: EntryPoint, x: Arguments, answers: Answers, on_host: Answers) -> Verdict:
    return (
        tables.verdict(entry, answers, on_host) if entry.tables else bench.verdict(entry, x, answers, on_host)
    )


@dataclass(frozen=True)
class _Output:
    answers: list[Answers]  # of each entry point, as far as the output goes
    ticks: bytes  # what follows them

    @classmethod
    def of(cls, batches: list[Batch], data: bytes) -> "_Output":
        """A call prints its flag and then its outputs. A stream that is waiting prints only the flag."""
        answers, stream = list[Answers](), io.BytesIO(data)
        for entry, x in batches:
            size, records = answer_bytes(entry) - 1, bytearray()
            for _ in x:
                flag = stream.read(1)
                outputs = (
                    bytes(size) if flag == b"\0" and entry.name in streams.ENTRIES else stream.read(size)
                )
                if len(outputs) < size:
                    return cls([*answers, entry.unpack(bytes(records), aligned=False)], b"")
                records += outputs + flag
            answers.append(entry.unpack(bytes(records), aligned=False))
        return cls(answers, stream.read())

    @property
    def calls(self) -> int:
        return sum(len(each.y) for each in self.answers)


def _runs_of_this_test(
    bench: Bench, header: str, design: Design | None, transcript: Transcript, origin: str
) -> tuple[Testbench, list[Batch], list[_Output]]:
    """The test that was started last, its calls, and each different output that it gave in full."""
    if transcript.every and not transcript.runs:
        raise HeaderFailure(
            f"It was built from another header: no test in {origin} is of {bench.contract.name}. {_AGAIN}"
        )
    if not transcript.runs:
        found = "the start of the test is missing" if transcript.lines else "there is no line of a testbench"
        raise HeaderFailure(f"In {origin}, {found}. Listen first, and then reset the board.")
    opening = transcript.runs[-1].opening
    checksum, identity, _, chosen, is_long = OPENING.unpack(opening)
    if checksum != (contracts.checksum_in(header) or 0):
        raise HeaderFailure(f"It was built from another header. {_AGAIN}")
    only = [entry.name for k, entry in enumerate(entries_of(bench, header)) if chosen >> k & 1]
    test = testbench.plan(bench, header, "subject.h", design, only)
    if identity != test.identity:
        raise HeaderFailure(f"Its testbench was made for another header, or by another mcugen. {_AGAIN}")
    batches = test.long if is_long else test.short
    runs = [run for run in transcript.runs if run.opening == opening]
    outputs = (
        _Output.of(batches, data) for data in dict.fromkeys(bytes(run.data) for run in runs if run.whole)
    )
    whole = [each for each in outputs if each.calls == sum(calls_in(batches).values())]
    if not whole:
        raise HeaderFailure(_cut_short(batches, max(runs, key=lambda run: len(run.data))))
    return test, batches, whole


def _cut_short(batches: list[Batch], run: Printed) -> str:
    output = _Output.of(batches, bytes(run.data))
    entry, _ = batches[len(output.answers) - 1]
    where = f"{min(output.calls / sum(calls_in(batches).values()), 0.99):.0%} of the way, in {entry.name}"
    if run.damaged:
        return (
            f"A line was lost or garbled {where}. Have put wait while its buffer is full, "
            "and let nothing else print during the test."
        )
    return (
        f"The output was cut short {where}. The capture ended early, or the firmware hung or was reset: "
        "look for a watchdog, or a stack that is too small."
    )


def _seconds(timing: Timing, data: bytes) -> float | None:
    """The mean time of predict, less an empty call. None without a counter that moved."""
    if len(data) != 4 * (1 + 2 * timing.inputs):
        return None
    rate, *ticks = np.frombuffer(data, "<u4").tolist()
    spent = sum(ticks[::2]) - sum(ticks[1::2])
    return spent / rate / (timing.inputs * timing.repeats) if rate and spent > 0 else None
