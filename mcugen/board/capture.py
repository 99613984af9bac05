"""The two ways to capture: every sample for a while, or one settled row for each reference value."""

import itertools
import math
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from mcugen.board import settling
from mcugen.board.options import CaptureOptions, reference_value
from mcugen.board.sink import Sink
from mcugen.board.standing import standing
from mcugen.board.stream import Sample, Stream
from mcugen.data import cells
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats
from mcugen.support.names import pick

_HINT_SECONDS = 20


class Operator(Protocol):
    """The person at the station, or a script in their place."""

    def ask(self, question: str) -> str | None:
        """One line, or None once there are no more."""

    def tell(self, message: str) -> None: ...

    def show(self, status: str) -> None:
        """A line that the next one replaces."""


class Capture:
    def __init__(self, stream: Stream, path: Path, options: CaptureOptions, operator: Operator) -> None:
        self.stream, self.options, self.operator = stream, options, operator
        printed = _printed_names(stream, options)
        self.kept = [j for j, name in enumerate(printed) if name not in _ignored(printed, options)]
        self.names = [printed[j] for j in self.kept]
        columns = [*self.names, *options.target, *(name for name, _ in options.constants)]
        if twice := [name for name in columns if columns.count(name) > 1]:
            raise McugenError(
                f"There would be two columns called {twice[0]!r}. Choose another name, "
                "or leave the board's own out with --ignore."
            )
        self.sink = Sink(path, columns)
        self.points: list[tuple[Floats, list[float]]] = []  # the readings and the references of each
        self.whole = np.ones(len(self.names), dtype=np.bool_)  # the columns that print only whole numbers

    def run(self) -> None:
        hint = "" if self.stream.named or self.options.columns else " --columns gives them names."
        self.operator.tell(f"{self.stream.port.name} prints {', '.join(self.names)}.{hint}")
        if self.options.seconds:
            self._record(self.options.seconds)
        else:
            self._calibrate()

    @property
    def averaged_counts(self) -> list[str]:
        """The columns that the board prints as whole numbers, and whose means are not."""
        fractions = np.any([readings % 1 != 0 for readings, _ in self.points], axis=0)
        return list(itertools.compress(self.names, self.whole & fractions))

    def _write(self, names: Sequence[str], rows: Sequence[Sequence[float]]) -> None:
        constants = dict(self.options.constants)
        self.sink.append(dict(zip(names, map(cells.show, row), strict=True)) | constants for row in rows)

    def _listed(self, values: Floats) -> str:
        return ", ".join(
            f"{name} = {value:.10g}" for name, value in zip(self.names, values.tolist(), strict=True)
        )

    # ---- every sample ----

    def _record(self, seconds: float) -> None:
        def write(samples: Sequence[Sample]) -> None:
            self._write(self.names, [each.values[self.kept].tolist() for each in samples if each.time < end])

        samples = self.stream.remaining()
        end = samples[0].time + seconds
        write(samples)
        try:
            while time.monotonic() < end:
                write(samples := self.stream.samples())
                if samples:
                    self.operator.show(
                        f"{self.sink.rows:,} rows; {self._listed(samples[-1].values[self.kept])}"
                    )
        finally:
            write(self.stream.remaining())

    # ---- a row for each point ----

    def _calibrate(self) -> None:
        options = self.options
        self.operator.tell('Type "undo" to take back the last row, and "done" to finish.')
        while not options.points or len(self.points) < len(options.points):
            answer = self.operator.ask(self._question())
            if answer is None or answer.casefold() == "done":
                return
            if answer.casefold() == "undo":
                self._undo()
                continue
            try:
                references = self._references_from(answer)
            except McugenError as error:
                self.operator.tell(str(error))
                continue
            window = self._settled()
            self._add(window, self._measured() if options.reference_command else references)

    def _question(self) -> str:
        options, targets = self.options, " and ".join(self.options.target)
        if options.points:
            return f"Set {targets} to {cells.show(options.points[len(self.points)])}, then press Enter: "
        if options.reference_command:
            return "Set the next point, then press Enter: "
        return f"Set the next point, then type its {targets}: "

    def _references_from(self, answer: str) -> list[float]:
        """With --points, a value that is typed stands in for the planned one."""
        if self.options.reference_command:
            return []
        if self.options.points and not answer:
            return [self.options.points[len(self.points)]]
        return self._numbers(answer)

    def _numbers(self, line: str) -> list[float]:
        targets = self.options.target
        words = re.split(r"[\s,;]+", line) if len(targets) > 1 else [line]
        if len(words) != len(targets):
            raise McugenError(f"{', '.join(targets)} take {len(targets)} numbers, not {line!r}.")
        return list(itertools.starmap(reference_value, zip(targets, words, strict=True)))

    def _measured(self) -> list[float]:
        """The last line that the reference's command prints."""
        command, seconds = str(self.options.reference_command), self.options.max_wait
        try:
            printed = subprocess.check_output(
                command, shell=True, stdin=subprocess.DEVNULL, errors="replace", timeout=seconds
            )
            return self._numbers(printed.strip().rpartition("\n")[2].strip())
        except (subprocess.SubprocessError, McugenError) as error:
            raise McugenError(f"--reference-command gave no value. {error}") from error

    def _settled(self) -> settling.Window:
        self.stream.discard_backlog()
        began, hinted = time.monotonic(), False
        times, values = np.empty(0), np.empty((0, len(self.names)))
        moving: list[str] = []
        while (waited := time.monotonic() - began) < self.options.max_wait:
            if not (samples := self.stream.samples()):
                continue
            times = np.append(times, [each.time for each in samples])
            values = np.vstack([values, [each.values[self.kept] for each in samples]])
            self.whole &= (values[-len(samples) :] % 1 == 0).all(axis=0)
            if (start := settling.window_start(times, self.options.samples)) is not None:
                window = settling.judge(values[start:])
                if not (moving := list(itertools.compress(self.names, window.moving))):
                    return window
            self.operator.show(f"{self._listed(values[-1])}; waiting for {', '.join(moving) or 'samples'}")
            if moving and waited > _HINT_SECONDS and not hinted:
                self.operator.tell(_still_moving(moving))
                hinted = True
        cause = _still_moving(moving) if moving else f"Only {len(times)} samples came; try --samples."
        raise McugenError(f"The point did not settle in {self.options.max_wait:g} s (--max-wait). {cause}")

    def _add(self, window: settling.Window, references: list[float]) -> None:
        readings = np.array(
            [_rounded(*each, window.samples) for each in zip(window.mean, window.noise, strict=True)]
        )
        self._write([*self.names, *self.options.target], [[*readings.tolist(), *references]])
        self.points.append((readings, references))
        self.operator.tell(
            f"Point {len(self.points)}: {self._listed(readings)}, from {window.samples} samples."
        )
        x, y = (np.array(side) for side in zip(*self.points, strict=True))
        for target, column in zip(self.options.target, y.T, strict=True):
            if said := standing(target, x, column):
                self.operator.tell(f"  {said}")

    def _undo(self) -> None:
        if self.sink.undo():
            self.operator.tell(f"Took back point {len(self.points)}.")
            self.points.pop()
        else:
            self.operator.tell(f"The last row of {self.sink.path} is not this capture's, so it stays.")


def _printed_names(stream: Stream, options: CaptureOptions) -> list[str]:
    if options.columns and len(options.columns) != len(stream.names):
        raise McugenError(
            f"--columns has {len(options.columns)} names, and {stream.port.name} prints "
            f"{len(stream.names)} numbers: {', '.join(stream.names)}."
        )
    return list(options.columns or stream.names)


def _ignored(printed: Sequence[str], options: CaptureOptions) -> set[str | None]:
    ignored = {pick(name, printed) for name in options.ignore}
    if None in ignored or ignored >= set(printed):
        raise McugenError(f"--ignore takes some, and not all, of the board's columns: {', '.join(printed)}.")
    return ignored


def _still_moving(names: Sequence[str]) -> str:
    return f"Still moving: {', '.join(names)}. A time or a counter never settles: leave it out with --ignore."


def _rounded(mean: float, noise: float, samples: int) -> float:
    """To a tenth of the mean's own uncertainty, and no coarser than whole counts."""
    if not noise:
        return float(mean)
    return round(float(mean), max(0, math.ceil(-math.log10(noise / math.sqrt(samples) / 10))))
