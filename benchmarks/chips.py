"""Time and flash on simulated chips, beside other generators. `--write` refreshes docs/benchmarks.md."""

import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import mcugen
from benchmarks import calls, peers, workloads
from benchmarks.page import DOCS, headline, mark, publish, table
from benchmarks.workloads import Workload
from mcugen.support.arrays import Floats
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.result import Cost
from mcugen.verification.tools import HeaderFailure

LINEAR = ("linear",)
REGRESSION = ("linear", "curve")
EVERY = (*REGRESSION, "formula", "learned", "shape")
GROUP_NAMES = {
    LINEAR: "three linear",
    REGRESSION: "six regressions",
    ("learned",): "classifiers and networks",
    ("shape",): "simulated shapes",
}

# Each chip, whether its headers are in fixed point, and the groups of workloads that it runs.
CHIPS = {
    "atmega328p": (True, EVERY),
    "cortex-m0": (True, EVERY),
    "cortex-m3": (True, EVERY),
    "rv32imc": (True, EVERY),
    "attiny85": (True, (*REGRESSION, "formula")),
    "rv32ec": (True, (*REGRESSION, "formula")),
    "cortex-m4f": (False, EVERY),
}

DETAILED = ("atmega328p", "cortex-m0", "cortex-m4f")  # the chips whose workloads the page lists

# For the geometric mean of a group on a chip: whether ranges are checked, times faster, and times less flash.
MARKS = [
    (LINEAR, "atmega328p", True, 12, None),
    (LINEAR, "cortex-m0", True, 30, None),
    (REGRESSION, "atmega328p", True, 14, 2.5),
    (REGRESSION, "cortex-m0", True, 42, 16),
    (REGRESSION, "cortex-m3", True, 22, None),
    (REGRESSION, "cortex-m4f", True, 15, 14),
    (REGRESSION, "atmega328p", False, 15, 2.7),
    (REGRESSION, "cortex-m0", False, 55, 17.2),
]
MOST_TIME = {
    ("concrete, network 8-16-1", "atmega328p"): 4700,
    ("concrete, network 8-16-1", "cortex-m4f"): 280,
    ("thermistor ohms, log", "cortex-m4f"): 50,
}
WIDE = ("16 x 8-bit", "64 x 12-bit")  # linear shapes, which should keep up with the three linear models
KEEPING_UP = 0.85


@dataclass(frozen=True)
class Row:
    workload: str
    group: str
    chip: str
    ours: Cost
    unchecked: Cost
    slack: float | None  # the bound over the worst error seen
    others: dict[str, tuple[float, int]]  # time and flash

    def best(self, which: int) -> float:
        return min(cost[which] for name, cost in self.others.items() if name != peers.BY_HAND)

    def gains(self, checked: bool = True) -> tuple[float, float]:
        """Times faster than the best peer, and times less flash."""
        cost = self.ours if checked else self.unchecked
        return self.best(0) / cost.mean, self.best(1) / cost.flash


def agrees(model: mcugen.Model, readings: Floats, outputs: bytes) -> bool:
    """Whether a peer did the work: 99% of the classes, or every answer within 1% of the answers' span."""
    y = np.frombuffer(outputs, "<f4").reshape(-1, len(model.outputs))
    if model.classes:
        return bool(np.mean(y[:, 0] == model.classify(readings[: len(y)])) >= 0.99)
    expected = model.scores(readings)
    return bool((abs(y - expected[: len(y)]) <= np.ptp(expected, axis=0) / 100).all())


def measure(workload: Workload) -> list[Row]:
    model, rows = workload.model, []
    readings = np.random.default_rng(0).permutation(workload.readings)[:200]
    for name, (fixed, groups) in CHIPS.items():
        if workload.group not in groups:
            continue
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            header = mcugen.export(model, folder / "model.h", fixed=fixed, mcu=name)
            ours, slack = calls.both(header, name, readings), None
            if name == "atmega328p" and not model.classes:
                slack = header.design.bounds[0] / mcugen.verify(model, folder / "model.h").runs[0].worst[0]
            others = {}
            for peer, call in peers.calls(model, folder):
                try:
                    run = firmware.measure(chips.find(name), call, readings.astype("<f4").tobytes(), folder)
                except HeaderFailure as failure:
                    print(f"{peer} fails on {workload.name}, {name}: {failure}", file=sys.stderr)
                else:
                    others[peer] = float(run.times.mean()), run.flash
                    if not agrees(model, readings, run.outputs):
                        print(f"{peer} is timed but wrong on {workload.name}, {name}", file=sys.stderr)
        rows.append(Row(workload.name, workload.group, name, *ours, slack, others))
    return rows


def means(rows: Sequence[Row], groups: Sequence[str], chip: str, checked: bool = True) -> list[float]:
    """Times faster and times less flash, if any such workload ran."""
    gains = (row.gains(checked) for row in rows if row.group in groups and row.chip == chip)
    return list(map(statistics.geometric_mean, zip(*gains, strict=True)))


def print_marks(rows: Sequence[Row]) -> None:
    for groups, chip, checked, faster, smaller in MARKS:
        if got := means(rows, groups, chip, checked):
            what = f"{GROUP_NAMES[groups]} on {chip}{'' if checked else ', unchecked'}"
            mark(f"{what}, times faster", got[0], faster)
            if smaller:
                mark(f"{what}, times less flash", got[1], smaller)
    for row in rows:
        if most := MOST_TIME.get((row.workload, row.chip)):
            mark(f"{row.workload} on {row.chip}, {row.ours.unit}", row.ours.mean, most, at_most=True)
    for chip in ("atmega328p", "cortex-m0"):
        tuned, untuned = means(rows, REGRESSION, chip), means(rows, ("shape",), chip)
        if not (tuned and untuned and (linear := means(rows, LINEAR, chip))):
            continue
        mark(
            f"simulated shapes on {chip}, share of the six regressions' lead",
            untuned[0] / tuned[0],
            KEEPING_UP,
        )
        for row in rows:
            if row.chip == chip and row.workload.startswith(WIDE):
                mark(
                    f"{row.workload} on {chip}, share of the linear lead",
                    row.gains()[0] / linear[0],
                    KEEPING_UP,
                )


def summary(rows: Sequence[Row]) -> str:
    def cells(chip: str) -> Iterator[str]:
        for groups in GROUP_NAMES:
            got, unchecked = means(rows, groups, chip), means(rows, groups, chip, checked=False)
            yield f"{got[0]:.1f}x ({unchecked[0]:.1f}x), {got[1]:.1f}x" if got else ""

    lines = [[f"{chip}, {chips.find(chip).toolchain.unit}", *cells(chip)] for chip in CHIPS]
    return table(["chip", *GROUP_NAMES.values()], lines)


def report(rows: Sequence[Row]) -> str:
    parts = ["Times faster than the best peer (and unchecked), and times less flash:", summary(rows)]
    heading = [
        "workload",
        "mcugen",
        "at worst",
        "unchecked",
        "best peer",
        "by hand",
        "flash",
        "best peer",
        "RAM + stack",
    ]
    for chip in DETAILED:
        fixed, _ = CHIPS[chip]
        lines = [
            [
                row.workload,
                *(
                    f"{number:,.0f}"
                    for number in (row.ours.mean, row.ours.worst, row.unchecked.mean, row.best(0))
                ),
                f"{row.others[peers.BY_HAND][0]:,.0f}" if peers.BY_HAND in row.others else "",
                *(f"{number:,.0f}" for number in (row.ours.flash, row.best(1))),
                f"{row.ours.ram} + {row.ours.stack}",
                *([f"{row.slack:.2f}" if row.slack else ""] if chip == "atmega328p" else []),
            ]
            for row in rows
            if row.chip == chip
        ]
        title = (
            f"### {chip}, {'fixed point' if fixed else 'float'}: {chips.find(chip).toolchain.unit} and bytes"
        )
        parts += [title, table(heading + ["bound / worst seen"] * (chip == "atmega328p"), lines)]
    return "\n\n".join(parts)


def chart(rows: Sequence[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6.5), layout="constrained")
    for axes, chip in zip(figure.subplots(1, 2, sharey=True), CHIPS, strict=False):
        chosen = [row for row in rows if row.chip == chip][::-1]
        bars = axes.barh(
            [row.workload for row in chosen], [row.gains()[0] for row in chosen], color="#2a6f97"
        )
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.set_title(f"{chip} (simulated)")
        axes.set_xlabel(f"best peer's {chips.find(chip).toolchain.unit} over mcugen's")
        axes.margins(x=0.12, y=0.01)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=80, metadata={"Software": None})


def main() -> None:
    chosen = [*workloads.public(), *workloads.simulated()]
    if chosen[0].group == "shape":
        print("MCUGEN_DATASETS is not set, so only the simulated workloads run.", file=sys.stderr)
    with ProcessPoolExecutor() as pool:
        rows = [row for rows in pool.map(measure, chosen) for row in rows]
    publish("chips", report(rows))
    for work, groups in (("six regressions", REGRESSION), ("nine simulated regressions", ("shape",))):
        found = [means(rows, groups, chip, checked) for chip in DETAILED[:2] for checked in (True, False)]
        if all(found):
            headline(work, [f"{faster:.1f}x" for faster, _ in found])
    print_marks(rows)
    if "--write" in sys.argv:
        chart(rows, DOCS / "benchmarks.png")


if __name__ == "__main__":
    main()
