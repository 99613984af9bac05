"""Forests and boosted trees on simulated chips, beside other generators. `--write` refreshes the page."""

import os
import statistics
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import datasets, ensemble
from sklearn.base import is_classifier

import mcugen
from benchmarks import calls, tree_peers
from benchmarks.page import headline, mark, publish, table
from benchmarks.workloads import AIR_INPUTS
from mcugen.data import ReadOptions, read_table
from mcugen.data.columns import model_columns
from mcugen.support.arrays import Floats
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.result import Cost
from mcugen.verification.tools import HeaderFailure

CHIPS = ("atmega328p", "cortex-m0")
MARKS = {"classifiers, faster": (4, 2), "regressions, faster": (5, 4), "`--optimize size`, smaller": (2, 2.5)}
FILES: dict[str, tuple[str, dict[str, Any]]] = {
    "robot sonar": ("robot_sonar.data", {"target": "5", "model": "tree"}),
    "occupancy": ("occupancy_train.txt", {"target": "Occupancy", "model": "tree"}),
    "concrete": ("concrete.csv", {"target": "9"}),
    "power plant": ("power_plant.csv", {"target": "EP"}),
    "energy": ("energy.csv", {"target": "Y1", "ignore": "Y2"}),
    "auto mpg": ("auto_mpg.data", {"target": "1"}),
    "air quality": ("air_quality.csv", {"target": "CO(GT)", "features": AIR_INPUTS, "missing": ["-200"]}),
}
BUNDLED = {"wine": datasets.load_wine, "cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}
CLASSIFIED = ("robot sonar", "occupancy", *BUNDLED)
KINDS = {"forest": "RandomForest", "extra trees": "ExtraTrees", "boosted": "GradientBoosting"}


class Workload(NamedTuple):
    data: str
    kind: str
    trees: int
    depth: int

    def __str__(self) -> str:
        return f"{self.data}, {self.kind}, {self.trees} x {self.depth}"


# The code was tuned on the first eight. The others were chosen before any of them was measured.
TUNED = [
    *(Workload(data, "forest", *size) for size in ((10, 6), (50, 8)) for data in CLASSIFIED[:2]),
    *(Workload(data, "forest", 10, 6) for data in ("concrete", "power plant")),
    *(Workload(data, "boosted", 100, 3) for data in ("concrete", "power plant")),
]
OTHERS = [
    Workload("wine", "forest", 15, 4),
    Workload("cancer", "forest", 20, 5),
    Workload("digits", "forest", 10, 7),
    Workload("occupancy", "extra trees", 20, 6),
    Workload("energy", "forest", 20, 5),
    Workload("power plant", "extra trees", 10, 6),
    Workload("auto mpg", "boosted", 50, 4),
    Workload("air quality", "boosted", 60, 2),
]


@dataclass(frozen=True)
class Row:
    workload: Workload
    chip: str
    quick: Cost
    unchecked: Cost
    compact: Cost
    peer_time: float  # the least of any peer's
    peer_flash: int

    @property
    def faster(self) -> float:
        return self.peer_time / self.quick.mean

    @property
    def smaller(self) -> float:
        return self.peer_flash / self.compact.flash


def rows_of(data: str) -> tuple[Floats, Floats]:
    """Readings as whole numbers of 16 bits, which is what emlearn takes: with as many decimals as fit."""
    if data in BUNDLED:
        x, y = BUNDLED[data](return_X_y=True)
    else:
        file, options = FILES[data]
        path = Path(os.environ["MCUGEN_DATASETS"], file)
        data_rows = read_table(path, ReadOptions.read(options))
        with warnings.catch_warnings(action="ignore"):  # this model only finds the columns
            rows = model_columns(mcugen.train(path, **options), data_rows, targets=True)
        rows = rows[np.isfinite(rows).all(axis=1)]
        x, y = rows[:, :-1], rows[:, -1]
    for column in x.T:
        while abs(column - np.rint(column)).max() > 1e-6 and abs(column).max() * 10 < 2**15 - 1:
            column *= 10
    return np.rint(x), y


def peers(estimator: Any, readings: Floats, chip: str, folder: Path) -> Iterator[firmware.Measured]:
    """Those that fit the chip. A classifier's hard votes may differ from the library on a few rows."""
    expected = estimator.predict(readings)
    for name, call, dtype in tree_peers.calls(estimator, folder):
        try:
            run = firmware.measure(chips.find(chip), call, readings.astype(dtype).tobytes(), folder)
        except HeaderFailure:
            print(f"{name} does not fit or build on {chip}", file=sys.stderr)
            continue
        y = np.frombuffer(run.outputs, "<i2" if is_classifier(estimator) else "<f4")
        if np.mean(abs(y - expected[: len(y)]) <= np.ptp(expected) / 100) < 0.8:
            print(f"{name} is timed but wrong on {chip}", file=sys.stderr)
        yield run


def measure(workload: Workload) -> list[Row]:
    x, y = rows_of(workload.data)
    kind = KINDS[workload.kind] + ("Classifier" if workload.data in CLASSIFIED else "Regressor")
    estimator = getattr(ensemble, kind)(n_estimators=workload.trees, max_depth=workload.depth, random_state=0)
    model = mcugen.from_sklearn(estimator.fit(x[::2], y[::2]), x)
    readings, rows = np.random.default_rng(0).permutation(x[1::2])[:200], []
    for chip in CHIPS:
        fast, small = (
            mcugen.export(model, integer_only=True, mcu=chip, optimize=aim) for aim in ("speed", "size")
        )
        quick, compact = calls.both(fast, chip, readings), calls.cost(small, chip, readings)
        with tempfile.TemporaryDirectory() as name:
            runs = list(peers(estimator, readings, chip, Path(name)))
        time, flash = min(float(run.times.mean()) for run in runs), min(run.flash for run in runs)
        rows.append(Row(workload, chip, *quick, compact, time, flash))
    return rows


def ratios(rows: Sequence[Row], what: str, chip: str, group: Sequence[Workload]) -> list[float]:
    chosen = [row for row in rows if row.chip == chip and row.workload in group]
    if what.endswith("smaller"):
        return [row.smaller for row in chosen]
    return [row.faster for row in chosen if (row.workload.data in CLASSIFIED) == what.startswith("class")]


def report(rows: Sequence[Row]) -> str:
    groups = {"the first eight": TUNED, "the others": OTHERS}
    means = []
    for what, marks in MARKS.items():
        means.append([what])
        for chip, asked in zip(CHIPS, marks, strict=True):
            for name, group in groups.items():
                found = ratios(rows, what, chip, group)
                mark(f"{what}, {chip}, {name}", statistics.geometric_mean(found), asked)
                means[-1].append(f"{statistics.geometric_mean(found):.1f}x ({min(found):.1f}x)")
    parts = [
        table(
            ["geometric mean (the least)", *(f"{chip}, {name}" for chip in CHIPS for name in groups)], means
        )
    ]
    heading = ["cycles", "at worst", "unchecked", "flash", "best peer: cycles", "flash", "faster"]
    heading += ["size: cycles", "flash", "smaller"]
    first, *others = (
        table([chip, *heading], (_line(row) for row in rows if row.chip == chip)) for chip in CHIPS
    )
    print(*others, sep="\n\n")  # the page has each model on one chip
    return "\n\n".join([*parts, first])


def _line(row: Row) -> list[str]:
    quick = (
        row.quick.mean,
        row.quick.worst,
        row.unchecked.mean,
        row.quick.flash,
        row.peer_time,
        row.peer_flash,
    )
    compact = (row.compact.mean, row.compact.flash)
    return [
        str(row.workload),
        *(f"{number:,.0f}" for number in quick),
        f"{row.faster:.1f}x",
        *(f"{number:,.0f}" for number in compact),
        f"{row.smaller:.1f}x",
    ]


def headlines(rows: Sequence[Row]) -> None:
    """Of the models that nothing was tuned to."""
    slowest = max(row.unchecked.mean / row.quick.mean for row in rows)
    mark("predict_unchecked over predict, the most", slowest, 1, at_most=True)
    for kind in ("classifiers", "regressions"):
        figures = []
        for chip in CHIPS:
            own = (row for row in rows if row.chip == chip and row.workload in OTHERS)
            chosen = [row for row in own if (row.workload.data in CLASSIFIED) == (kind == "classifiers")]
            unchecked = [row.peer_time / row.unchecked.mean for row in chosen]
            means = map(statistics.geometric_mean, ([row.faster for row in chosen], unchecked))
            figures += [f"{mean:.1f}x" for mean in means]
            if kind == "classifiers":
                mark(f"untuned classifiers on {chip}, unchecked", statistics.geometric_mean(unchecked), 1.7)
                mark(f"untuned classifiers on {chip}, unchecked, the least", min(unchecked), 1.2)
        headline(f"four tree {kind}", figures)


def auto() -> None:
    """`--model auto` within 2 KB of an Uno, beside 40 boosted trees on the same rows."""
    x, y = rows_of("concrete")
    held = np.random.default_rng(0).permutation(len(y)) < len(y) // 5
    with tempfile.TemporaryDirectory() as folder:
        start = sum(os.times()[:4])
        options = {"model": "auto", "mcu": "uno", "max_flash": 2048, "test": (x[held], y[held])}
        built = mcugen.build(x[~held], y[~held], folder, **options)
        mark("--model auto on concrete, seconds of CPU", sum(os.times()[:4]) - start, 60, at_most=True)
    tested = built.results[0].on_test
    assert built.passed and tested
    for rate in (0.1, 0.3):
        boosted = ensemble.GradientBoostingRegressor(n_estimators=40, learning_rate=rate, random_state=0)
        errors = boosted.fit(x[~held], y[~held]).predict(x[held]) - y[held]
        what = f"its test RMSE ({built.training.chosen}), against a learning rate of {rate}"
        mark(what, tested.scores[0], float(np.sqrt(np.mean(errors**2))), at_most=True)


def main() -> None:
    if not os.environ.get("MCUGEN_DATASETS"):
        print("MCUGEN_DATASETS is not set, so the trees are not measured.", file=sys.stderr)
        return
    with ProcessPoolExecutor() as pool:
        rows = [row for rows in pool.map(measure, [*TUNED, *OTHERS]) for row in rows]
    publish("trees", report(rows))
    headlines(rows)
    auto()


if __name__ == "__main__":
    main()
