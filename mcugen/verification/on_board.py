"""Judging what a testbench printed, as `examine` judges a simulated chip."""

import numpy as np

from mcugen.spec import contract as contracts
from mcugen.verification import host, tables, testbench
from mcugen.verification.entry_points import wrappers
from mcugen.verification.examine import Bench, checking, open_bench, require_passed
from mcugen.verification.host import Batch
from mcugen.verification.judge import Verdict
from mcugen.verification.result import Run, Verification
from mcugen.verification.testbench import OPENING, Testbench, Timing, answer_bytes, calls_in, entries_of
from mcugen.verification.tools import HeaderFailure
from mcugen.verification.transcript import Printed, Transcript

TARGET = "firmware"
_AGAIN = "Run mcugen testbench on this header, build the firmware again, and load it."


def judge(result: Verification, source: bytes, transcript: Transcript, origin: str) -> None:
    """Add the firmware's run and its check to a verification. `origin` is the port, or the log's path."""
    if not (result.contract and result.model):
        return
    with open_bench(result.contract, result.model, source, None) as bench, checking(result, TARGET):
        header = contracts.as_text(source)
        test, batches, runs = _runs_of_this_test(bench, header, transcript, origin)
        code = wrappers(bench.contract, bench.model, [entry for entry, _ in batches], aligned=True)
        on_host = host.call(code, batches, bench.folder)
        for data in runs:
            start = 0
            verdicts = {}
            for (entry, x), same in zip(batches, on_host, strict=True):
                outputs = data[start : (start := start + len(x) * answer_bytes(entry))]
                answers = entry.unpack(outputs, aligned=False)
                verdicts[entry.name] = (
                    tables.verdict(entry, answers, same)
                    if entry.tables
                    else bench.verdict(entry, x, answers, same)
                )
            if data is runs[0]:
                calls, nothing = calls_in(batches), Verdict(None, [0.0] * len(bench.contract.bounds))
                result.runs.append(
                    Run(
                        TARGET,
                        calls.get("predict", 0),
                        list(verdicts.get("predict", nothing).worst),
                        origin=origin,
                        calls={each.name: calls.get(each.name, 0) for each in entries_of(bench, header)},
                        seconds=_seconds(test.timing, data[start:]) if test.timing else None,
                    )
                )
            for name, verdict in verdicts.items():
                require_passed(name, verdict)


def _runs_of_this_test(
    bench: Bench, header: str, transcript: Transcript, origin: str
) -> tuple[Testbench, list[Batch], list[bytes]]:
    """The test that was started last, its calls, and each different output that it gave in full."""
    if not transcript.runs:
        found = "the start of the test is missing" if transcript.lines else "there is no line of a testbench"
        raise HeaderFailure(f"In {origin}, {found}. Listen first, and then reset the board.")
    opening = transcript.runs[-1].opening
    checksum, identity, chosen, is_long = OPENING.unpack(opening.ljust(OPENING.size, b"\0")[: OPENING.size])
    if checksum != (contracts.checksum_in(header) or 0):
        raise HeaderFailure(f"It was built from another header. {_AGAIN}")
    only = [entry.name for k, entry in enumerate(entries_of(bench, header)) if chosen >> k & 1]
    test = testbench.plan(bench, header, "subject.h", only)
    if identity != test.identity:
        raise HeaderFailure(f"Its testbench was made for another header, or by another mcugen. {_AGAIN}")
    batches = test.long if is_long else test.short
    size = sum(len(rows) * answer_bytes(entry) for entry, rows in batches)
    runs = [run for run in transcript.runs if run.opening == opening]
    whole = [bytes(run.data) for run in runs if run.whole and len(run.data) >= size]
    if not whole:
        raise HeaderFailure(_cut_short(batches, max(runs, key=lambda run: len(run.data))))
    return test, batches, list(dict.fromkeys(whole))


def _cut_short(batches: list[Batch], run: Printed) -> str:
    ends = np.cumsum([len(rows) * answer_bytes(entry) for entry, rows in batches])
    entry, _ = batches[min(int(np.searchsorted(ends, len(run.data), side="right")), len(ends) - 1)]
    where = f"{min(len(run.data) / ends[-1], 0.99):.0%} of the way, in {entry.name}"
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
