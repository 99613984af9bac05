"""Judging what a testbench printed, as `examine` judges a simulated chip."""

import numpy as np

from mcugen import limits
from mcugen.spec import contract as contracts
from mcugen.verification import host, testbench
from mcugen.verification.entry_points import wrappers
from mcugen.verification.examine import Bench, checking, open_bench, require_passed
from mcugen.verification.result import Run, Verification
from mcugen.verification.testbench import OPENING, Testbench, answer_bytes
from mcugen.verification.tools import HeaderFailure
from mcugen.verification.transcript import Printed, Transcript

TARGET = "firmware"
_AGAIN = "Run mcugen testbench on this header, build the firmware again, and load it."


def judge(result: Verification, source: bytes, transcript: Transcript, origin: str) -> None:
    """Add the firmware's run and its check to a verification. `origin` is the port, or the log's path."""
    if not (result.contract and result.model):
        return
    with open_bench(result.contract, result.model, source, None) as bench, checking(result, TARGET):
        test, runs = _runs_of_this_test(bench, contracts.as_text(source), transcript, origin)
        code = wrappers(bench.contract, bench.model, [entry for entry, _ in test.batches], aligned=True)
        on_host = host.call(code, test.batches, bench.folder)
        for data in runs:
            start = 0
            verdicts = {}
            for (entry, x), same in zip(test.batches, on_host, strict=True):
                outputs = data[start : (start := start + len(x) * answer_bytes(entry))]
                verdicts[entry.name] = bench.verdict(entry, x, entry.unpack(outputs, aligned=False), same)
            if data is runs[0]:
                worst, seconds = list(verdicts["predict"].worst), _seconds(test, data[start:])
                result.runs.append(
                    Run(
                        TARGET, test.calls["predict"], worst, origin=origin, calls=test.calls, seconds=seconds
                    )
                )
            for name, verdict in verdicts.items():
                require_passed(name, verdict)


def _runs_of_this_test(
    bench: Bench, header: str, transcript: Transcript, origin: str
) -> tuple[Testbench, list[bytes]]:
    """The test that was started last, and each different output that it gave in full."""
    if not transcript.runs:
        found = "the start of the test is missing" if transcript.lines else "there is no line of a testbench"
        raise HeaderFailure(f"In {origin}, {found}. Listen first, and then reset the board.")
    opening = transcript.runs[-1].opening
    checksum, identity, flash = OPENING.unpack(opening.ljust(OPENING.size, b"\0")[: OPENING.size])
    if checksum != (contracts.checksum_in(header) or 0):
        raise HeaderFailure(f"It was built from another header. {_AGAIN}")
    test = testbench.plan(bench, header, "subject.h", min(flash, limits.TESTBENCH_BYTES))
    if identity != test.identity:
        raise HeaderFailure(f"Its testbench was made for another header, or by another mcugen. {_AGAIN}")
    size = sum(len(rows) * answer_bytes(entry) for entry, rows in test.batches)
    runs = [run for run in transcript.runs if run.opening == opening]
    whole = [bytes(run.data) for run in runs if run.whole and len(run.data) >= size]
    if not whole:
        raise HeaderFailure(_cut_short(test, max(runs, key=lambda run: len(run.data))))
    return test, list(dict.fromkeys(whole))


def _cut_short(test: Testbench, run: Printed) -> str:
    ends = np.cumsum([len(rows) * answer_bytes(entry) for entry, rows in test.batches])
    entry, _ = test.batches[min(int(np.searchsorted(ends, len(run.data), side="right")), len(ends) - 1)]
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


def _seconds(test: Testbench, data: bytes) -> float | None:
    """The mean time of predict, less an empty call. None without a counter that moved."""
    if len(data) != 4 * (1 + 2 * test.timing.inputs):
        return None
    rate, *ticks = np.frombuffer(data, "<u4").tolist()
    spent = sum(ticks[::2]) - sum(ticks[1::2])
    return spent / rate / (test.timing.inputs * test.timing.repeats) if rate and spent > 0 else None
