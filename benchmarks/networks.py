"""Networks on simulated chips, beside CMSIS-NN's figures. `--write` refreshes docs/benchmarks.md."""

import os
import statistics
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mcugen
from benchmarks import calls, page
from benchmarks.workloads import AIR_INPUTS, Workload, trained
from mcugen.verification.result import Cost


class Baseline(NamedTuple):
    """CMSIS-NN's int8 kernels, whose time depends on the shape alone. They are not run here."""

    m0_cycles: int  # at -O2
    m4_instructions: int
    m0_bytes: int  # the least of any build


CMSIS_NN = {
    "8-16-1": Baseline(4296, 1314, 950),
    "8-32-16-1": Baseline(14135, 4147, 1942),
    "16-32-16-7": Baseline(17819, 5190, 2362),
    "64-32-10": Baseline(24914, 6754, 3394),
}
FASTER, ON_OTHER_DATA, KEPT, KEPT_WHEN_SMALL = 2, 0.85, 0.999, 0.995
TIMED_ROWS = 100
SEEDS, KEPT_BY_EVERY_SEED = 20, 0.998
CONCRETE_CYCLES = 4700  # at most, for 8-16-1 on AVR
DIGITS_BYTES, DIGITS_CYCLES = 5800, 10_626  # at most, for 64-32-10 on M0+


class Job(NamedTuple):
    name: str
    shape: str
    data: Any
    options: dict[str, Any]
    tuned_to: bool


class Measured(NamedTuple):
    cost: Cost
    unchecked: Cost
    bound: float
    kept: float | None  # the share of all the rows that keep their class


class Row(NamedTuple):
    job: Job
    fast: dict[str, Measured]  # by chip
    small: Measured | None


def jobs() -> Iterator[Job]:
    if folder := os.environ.get("MCUGEN_DATASETS"):
        air = {"features": AIR_INPUTS, "missing": ["-200"]}
        concrete, energy = Path(folder, "concrete.csv"), Path(folder, "energy.csv")
        yield Job("concrete", "8-16-1", concrete, {"target": "9"}, True)
        yield Job(
            "air quality", "8-32-16-1", Path(folder, "air_quality.csv"), {"target": "CO(GT)", **air}, True
        )
        yield Job("energy", "8-16-1", energy, {"target": "Y1", "ignore": "Y2"}, False)
        yield Job("concrete", "8-32-16-1", concrete, {"target": "9"}, True)
    pixels, digit = load_digits(return_X_y=True)
    yield _classifier("digits 0 to 6, pooled", "16-32-16-7", *pooled_digits(), True)
    yield _classifier("digits", "64-32-10", pixels, digit, True)
    for shape, inputs, classes in (("16-32-16-7", 16, 7), ("64-32-10", 64, 10)):
        rng = np.random.default_rng(inputs)
        label = rng.integers(classes, size=1200)
        centres = rng.normal(0, 3.5 / np.sqrt(inputs), (classes, inputs))
        counts = np.rint(2048 + 250 * (centres[label] + rng.normal(size=(len(label), inputs))))
        yield _classifier("simulated 12-bit readings", shape, counts, label, False)


def pooled_digits() -> tuple[np.ndarray, np.ndarray]:
    pixels, digit = load_digits(return_X_y=True)
    return pixels.reshape(-1, 4, 2, 4, 2).sum(axis=(2, 4)).reshape(-1, 16)[digit < 7], digit[digit < 7]


def _classifier(name: str, shape: str, x: np.ndarray, label: np.ndarray, tuned_to: bool) -> Job:
    columns = {f"x{j}": column for j, column in enumerate(x.T)} | {"label": label}
    return Job(name, shape, columns, {"target": "label", "task": "classification"}, tuned_to)


def on_chip(workload: Workload, chip: str, **options: Any) -> Measured:
    model, x = workload.model, workload.readings
    timed = np.random.default_rng(0).permutation(x)[:TIMED_ROWS]
    header = mcugen.export(model, integer_only=True, mcu=chip, **options)
    design = header.design
    fields = np.rint(x / [float(field.step) for field in design.inputs]).astype(np.int64)
    kept = np.mean(design.program.predict(fields)[0][:, 0] == model.classify(x)) if model.classes else None
    return Measured(*calls.both(header, chip, timed), design.bounds[0], kept)


def measure(job: Job) -> Row:
    hidden = ",".join(job.shape.split("-")[1:-1])
    workload = trained(job.name, "learned", job.data, {"model": "mlp", "hidden": hidden, **job.options})
    fast = {chip: on_chip(workload, chip) for chip in ("cortex-m0", "cortex-m4", "atmega328p")}
    if not workload.model.classes:
        return Row(job, fast, None)
    return Row(job, fast, on_chip(workload, "cortex-m0", optimize="size", tolerance=50))


def with_seed(seed: int) -> Measured:
    """The pooled digits again, from another start and on another three quarters of the rows."""
    x, label = pooled_digits()
    rows = np.random.default_rng(seed).permutation(len(x))[: len(x) * 3 // 4]
    network = make_pipeline(StandardScaler(), MLPClassifier((32, 16), max_iter=100, random_state=seed))
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        model = mcugen.from_sklearn(network.fit(x[rows], label[rows]), x[rows])
    return on_chip(Workload(f"seed {seed}", "learned", model, x), "cortex-m0")


def speeds(rows: list[Row]) -> str:
    heading = [
        "network",
        "M0+ cycles",
        "at worst",
        "CMSIS-NN",
        "faster",
        "M4 instructions",
        "CMSIS-NN",
        "faster",
    ]
    heading += ["AVR cycles", "M0+ flash", "bound or margin"]
    lines = []
    for job, fast, _ in rows:
        m0, m4, avr = (each.cost for each in fast.values())
        base = CMSIS_NN[job.shape]
        cells = [
            f"{m0.mean:,.0f}",
            f"{m0.worst:,}",
            f"{base.m0_cycles:,}",
            f"{base.m0_cycles / m0.mean:.1f}x",
        ]
        cells += [f"{m4.mean:,.0f}", f"{base.m4_instructions:,}", f"{base.m4_instructions / m4.mean:.1f}x"]
        cells += [f"{avr.mean:,.0f}", f"{m0.flash:,}", f"{fast['cortex-m0'].bound:g}"]
        lines.append([_title(job), *cells])
    return page.table(heading, lines)


def sizes(rows: list[Row]) -> str:
    heading = [
        "classifier, `--optimize size`",
        "M0+ flash",
        "CMSIS-NN",
        "cycles",
        "margin",
        "rows that keep their class",
    ]
    lines = [
        [
            _title(job),
            f"{small.cost.flash:,}",
            f"{CMSIS_NN[job.shape].m0_bytes:,}",
            f"{small.cost.mean:,.0f}",
            f"{small.bound:g}",
            f"{small.kept:.1%}",
        ]
        for job, _, small in rows
        if small
    ]
    return page.table(heading, lines)


def _title(job: Job) -> str:
    return f"{job.name}, {job.shape}{'' if job.tuned_to else ' †'}"


def marks(rows: list[Row]) -> None:
    for job, fast, small in rows:
        base, asked, title = CMSIS_NN[job.shape], FASTER * (1 if job.tuned_to else ON_OTHER_DATA), _title(job)
        page.mark(f"{title}, times faster on M0+", base.m0_cycles / fast["cortex-m0"].cost.mean, asked)
        page.mark(f"{title}, times faster on M4", base.m4_instructions / fast["cortex-m4"].cost.mean, asked)
        if small:
            page.mark(f"{title}, rows that keep their class", fast["cortex-m0"].kept, KEPT)
        if (job.name, job.shape) == ("concrete", "8-16-1"):
            page.mark(f"{title}, cycles on AVR", fast["atmega328p"].cost.mean, CONCRETE_CYCLES, at_most=True)
        if job.name == "digits":
            page.mark(f"{title}, bytes on M0+", fast["cortex-m0"].cost.flash, DIGITS_BYTES, at_most=True)
            page.mark(f"{title}, cycles on M0+", fast["cortex-m0"].cost.mean, DIGITS_CYCLES, at_most=True)
        if small and job.tuned_to:
            page.mark(f"{title}, bytes for size", small.cost.flash, base.m0_bytes, at_most=True)
            page.mark(f"{title}, rows that keep their class for size", small.kept, KEPT_WHEN_SMALL)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(measure, sorted(jobs(), key=lambda job: not job.tuned_to)))
        seeds = list(pool.map(with_seed, range(SEEDS)))
    cycles, kept = [each.cost.mean for each in seeds], min(each.kept for each in seeds)
    spread = (
        f"Over {SEEDS} seeds, the pooled digits take {min(cycles):,.0f} to {max(cycles):,.0f} cycles "
        f"on M0+, and at least {kept:.1%} of the rows keep their class."
    )
    page.publish("networks", f"{speeds(rows)}\n\n{spread}\n\n{sizes(rows)}")
    marks(rows)
    page.mark("the slowest seed, times faster on M0+", CMSIS_NN["16-32-16-7"].m0_cycles / max(cycles), FASTER)
    page.mark("the worst seed, rows that keep their class", kept, KEPT_BY_EVERY_SEED)
    on_m0 = [(CMSIS_NN[job.shape].m0_cycles, fast["cortex-m0"]) for job, fast, _ in rows]
    checked = statistics.geometric_mean(base / ours.cost.mean for base, ours in on_m0)
    unchecked = statistics.geometric_mean(base / ours.unchecked.mean for base, ours in on_m0)
    page.headline("eight networks", ["", "", f"{checked:.1f}x", f"{unchecked:.1f}x"])


if __name__ == "__main__":
    main()
