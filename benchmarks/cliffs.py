"""Cost against size over random models that nothing was tuned to. `--write` refreshes docs/benchmarks.md.

A cliff is a model that takes much longer for each weight than others of its kind and size do.
"""

import statistics
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import mcugen
from benchmarks import calls, page
from mcugen.ir.integers import bits
from mcugen.support.arrays import Floats

KINDS = ("linear", "polynomial", "logistic", "network")
CHIPS = ("atmega328p", "cortex-m0")
MODELS, ROWS, TIMED_ROWS = 200, 600, 20
NEIGHBOURS, CLIFF = 8, 1.5


class Point(NamedTuple):
    kind: str
    chip: str
    weights: int
    cycles: float
    about: str  # what might explain its cost


def simulated(seed: int) -> tuple[str, mcugen.Model, Floats]:
    """A converter of 10 to 16 bits on each input, and 0.1% to 3% of noise."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    least, most = {"linear": (2, 200), "polynomial": (2, 5), "logistic": (3, 64), "network": (3, 24)}[kind]
    inputs, width = round(np.exp(rng.uniform(np.log(least), np.log(most)))), rng.choice([10, 12, 14, 16])
    unit = rng.uniform(-1, 1, (ROWS, inputs))
    x = np.rint((0.5 + rng.uniform(0.1, 0.35, inputs) * unit) * 2**width)
    mixes = unit @ rng.normal(size=(inputs, 8)) / np.sqrt(inputs)
    options: dict[str, Any] = {}
    if kind == "polynomial":
        options["degree"] = int(rng.integers(2, 5))
    elif kind == "logistic":
        options["model"] = "logistic"
    elif kind == "network":
        options = {"model": "mlp", "hidden": str(rng.integers(6, 33)), "iterations": 60}
        options["task"] = rng.choice(["classification", "regression"]).item()
    if kind == "logistic" or options.get("task") == "classification":
        scores = (mixes + rng.normal(0, 0.1, mixes.shape))[:, : rng.integers(2, 9)]
        y = scores.argmax(axis=1)
    else:
        powers = range(1, options.get("degree", 2 if kind == "network" else 1) + 1)
        clean = 20 + sum(10 * mixes[:, power] ** power / power for power in powers)
        y = clean + rng.normal(0, 10 ** rng.uniform(-3, -1.5) * np.ptp(clean), ROWS)
    with warnings.catch_warnings(action="ignore"):
        return kind, mcugen.train(x, y, **options), x


def measure(seed: int) -> list[Point]:
    (kind, model, x), points = simulated(seed), []
    for chip in CHIPS:
        header = mcugen.export(model, name="model", integer_only=True, mcu=chip)
        program, totals = header.design.program, header.design.proof.totals
        widest = max(bits(*total[0]) for total in totals if total)
        about = f"seed {seed}, {x.shape[1]} inputs of {int(x.max()).bit_length()} bits"
        about += f", sums of {widest} bits, {'in loops' if program.looped else 'unrolled'}"
        cycles = calls.cost(header, chip, x[:TIMED_ROWS]).mean
        points.append(Point(kind, chip, header.design.obligation.graph.term_count, cycles, about))
    return points


def steepness(point: Point, alike: Sequence[Point]) -> float:
    """Its cycles for each weight, over the median of the models nearest in size."""
    others = (each for each in alike if each is not point)
    nearest = sorted(others, key=lambda each: abs(np.log(each.weights / point.weights)))[:NEIGHBOURS]
    return point.cycles / point.weights / statistics.median(each.cycles / each.weights for each in nearest)


def report(points: Sequence[Point]) -> str:
    lines = []
    for chip in CHIPS:
        for kind in KINDS:
            alike = [each for each in points if (each.chip, each.kind) == (chip, kind)]
            ratios = [steepness(each, alike) for each in alike]
            for each, ratio in zip(alike, ratios, strict=True):
                if ratio > CLIFF:
                    print(f"{ratio:.1f}x its neighbours: {kind} on {chip}, {each.about}", file=sys.stderr)
            page.mark(f"{kind} on {chip}, the most over its neighbours", max(ratios), CLIFF, at_most=True)
            sizes, rates = [each.weights for each in alike], [each.cycles / each.weights for each in alike]
            cells = [f"{min(sizes)} to {max(sizes)}", f"{statistics.median(rates):.0f}", f"{max(rates):.0f}"]
            cliffs = f"{sum(ratio > CLIFF for ratio in ratios)} of {len(alike)}"
            lines.append([chip, kind, *cells, cliffs, f"{max(ratios):.1f}x"])
    heading = ["chip", "model", "weights", "cycles a weight: median", "most"]
    return page.table([*heading, f"over {CLIFF}x their neighbours", "steepest"], lines)


def chart(points: Sequence[Point], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for axes, chip in zip(figure.subplots(1, 2), CHIPS, strict=True):
        for kind in KINDS:
            alike = [each for each in points if (each.chip, each.kind) == (chip, kind)]
            axes.scatter([each.weights for each in alike], [each.cycles for each in alike], s=12, label=kind)
        axes.set(title=f"{chip} (simulated)", xlabel="weights", ylabel="cycles", xscale="log", yscale="log")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=80, metadata={"Software": None})


def main() -> None:
    with ProcessPoolExecutor() as pool:
        points = [point for points in pool.map(measure, range(MODELS)) for point in points]
    page.publish("cliffs", f"![Cycles against weights, for each model](cliffs.png)\n\n{report(points)}")
    wide = (
        each for each in points if (each.kind, each.chip) == ("logistic", "cortex-m0") and each.weights > 50
    )
    rate = max(each.cycles / each.weights for each in wide)
    page.mark("logistic models of over 50 weights on M0+, the most cycles a weight", rate, 15, at_most=True)
    if "--write" in sys.argv:
        chart(points, page.DOCS / "cliffs.png")


if __name__ == "__main__":
    main()
