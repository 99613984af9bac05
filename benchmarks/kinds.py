"""CPU time and memory of each kind of model and feature: `python -m benchmarks.kinds [--write]`."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.host import PAGE, api, best, cli, scratch_folder
from benchmarks.page import mark, publish, table

SMALL, LARGE = 1000, 100_000
POINTS_PER_UNIT = 20
PEOPLE = 12
Row = dict[str, Any]
Reading = Callable[[random.Random, int], Row]  # for a row's number

QUIET = "from mcugen import *; import warnings; warnings.simplefilter('ignore')"
SELECTION = """
import pandas
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
x = pandas.read_csv("some.csv")
y = x.pop("y")
network = make_pipeline(StandardScaler(), MLPRegressor(hidden_layer_sizes=[32]))
models = LinearRegression(), RandomForestRegressor(), GradientBoostingRegressor(), network
max(models, key=lambda model: cross_val_score(model, x, y).mean()).fit(x, y)
"""
FOREST = """
import mcugen, numpy
from sklearn.ensemble import RandomForestRegressor
rows = numpy.loadtxt("some.csv", delimiter=",", skiprows=1)
forest = RandomForestRegressor(30, max_depth=8, random_state=0).fit(rows[:, :-1], rows[:, -1])
model = mcugen.from_sklearn(forest, rows[:, :-1])
x = numpy.random.default_rng(0).integers(1024, size=(1_000_000, 6)).astype(float)
"""


def bent(generator: random.Random, _: int) -> Row:
    adc = generator.randrange(200, 3900)
    return {"adc": adc, "y": 40 * math.log(adc / (4095 - adc)) + generator.gauss(0, 0.2)}


def interacting(generator: random.Random, _: int) -> Row:
    x = {name: generator.randrange(1024) for name in "abcdef"}
    y = x["a"] * x["b"] / 1e4 + 20 * math.sin(x["c"] / 200) + 15 * (x["d"] > 600) + x["e"] / 50
    return x | {"y": y + generator.gauss()}


def compass(generator: random.Random, _: int) -> Row:
    way = [generator.gauss() for _ in range(3)]
    axes = zip("xyz", way, (480, 520, 450), (300, -120, 700), strict=True)
    length = math.hypot(*way)
    return {name: round(generator.gauss(radius * x / length + centre, 2)) for name, x, radius, centre in axes}


def fleet(generator: random.Random, row: int) -> Row:
    serial = row // POINTS_PER_UNIT
    unit, adc = random.Random(serial), generator.randrange(4096)
    y = unit.gauss(0, 2) + unit.gauss(0.1, 0.002) * adc + 2e-6 * adc**2
    return {"serial": serial, "adc": adc, "y": y + generator.gauss(0, 0.1)}


def people(generator: random.Random, row: int) -> Row:
    person = row % PEOPLE
    x = interacting(generator, row)
    return {"person": f"p{person}"} | x | {"y": x["a"] / 10 + person + generator.gauss()}


def mistyped(generator: random.Random, row: int) -> Row:
    """Three rows have lost their decimal point."""
    x = bent(generator, row)
    return x | {"y": 1e4 * x["y"]} if row in (100, 400, 700) else x


def decades(generator: random.Random, _: int) -> Row:
    ohms = 10 ** generator.uniform(3, 6)
    return {"ohms": ohms, "y": 5e7 * ohms**-1.2 * generator.gauss(1, 0.02)}


def rare_faults(generator: random.Random, row: int) -> Row:
    x = interacting(generator, row)
    return x | {"y": "fault" if x["y"] > 95 else "worn" if x["y"] > 70 else "good"}


def slow_probe(generator: random.Random, row: int) -> Row:
    """It reads a wave of temperature some samples late."""

    def celsius(at: int) -> float:
        return 50 + 20 * math.sin(at / 17) + 10 * math.sin(at / 5.3)

    return {"adc": round(generator.gauss(20 * celsius(row - 4), 2)), "y": celsius(row)}


def shaken(generator: random.Random, row: int) -> Row:
    """Three axes of a machine that changes its speed every 250 samples."""
    speed = row // 250 % 2
    waves = {axis: 300 * math.sin(row * (1 + speed) / 3 + phase) for phase, axis in enumerate("xyz")}
    samples: Row = {axis: round(generator.gauss(wave, 40)) for axis, wave in waves.items()}
    return samples | {"speed": ("slow", "fast")[speed]}


@dataclass(frozen=True)
class Kind:
    reading: Reading | None  # a sensor's standard needs no data
    options: str  # of train, each with one value or none
    header: str = ""  # further options of export

    @property
    def keywords(self) -> dict[str, str | bool]:
        pairs = (each.strip().partition(" ") for each in self.options.split("--")[1:])
        return {name: value or True for name, _, value in pairs}


KINDS = {
    "curve": Kind(bent, "--target y --model curve"),
    "`--features auto`": Kind(bent, "--target y --features auto"),
    "ellipsoid": Kind(compass, "--model ellipsoid"),
    "network": Kind(interacting, "--target y --model mlp"),
    "forest": Kind(interacting, "--target y --model forest"),
    "boosted trees": Kind(interacting, "--target y --model boost"),
    "`--model auto`": Kind(interacting, "--target y --model auto"),
    f"a fleet, {POINTS_PER_UNIT} rows a unit": Kind(fleet, "--target y --unit serial --degree 2"),
    "`--group`, `--split`": Kind(people, "--target y --group person --test 0.2", "--split"),
    "`--robust`": Kind(mistyped, "--target y --degree 3 --robust"),
    "`--relative`": Kind(decades, "--target y --features 1/ohms --degree 2 --relative"),
    "`--balanced`": Kind(rare_faults, "--target y --model logistic --balanced"),
    "`--derive`": Kind(bent, "--target y --derive u=log(adc/(4095-adc))"),
    "`--sensor`, `--inverse`": Kind(None, "--sensor type-k", "--input uv=::1 --inverse"),
    "`--history auto`": Kind(slow_probe, "--target y --history auto"),
    "`--window`": Kind(shaken, "--target speed --model logistic --window 16"),
    "`--model anomaly`": Kind(shaken, "--model anomaly --window 8 --ignore speed"),
}


def simulate(path: str, count: int, reading: Reading) -> None:
    generator = random.Random(0)
    with open(path, "w") as file:
        for place in range(count):
            row = reading(generator, place)
            if not place:
                print(*row, sep=",", file=file)
            print(
                *(each if isinstance(each, str) else round(each, 2) for each in row.values()),
                sep=",",
                file=file,
            )


def measure(place: int, name: str) -> list[str]:
    kind, data = KINDS[name], None
    if kind.reading:
        simulate(data := "small.csv", SMALL, kind.reading)
        simulate("large.csv", LARGE, kind.reading)
    small = [
        cli(f"train {data or ''} {kind.options} -o {place}.json")(),
        api(f"train({data!r}, **{kind.keywords})", QUIET)(),
        cli(f"export {place}.json --fixed --mcu uno {kind.header} -o m{place}.h")(),
        cli(f"verify {place}.json m{place}.h")(),
    ]
    large = str(cli(f"train large.csv {kind.options}")()) if data else ""
    return [name, *(f"{cost.seconds:.1f} s" for cost in small), large]


def beside_scikit_learn() -> None:
    simulate("some.csv", 1500, interacting)
    choosing = api(SELECTION, "import warnings; warnings.simplefilter('ignore')")
    jobs = {
        "`--model auto` on 1,500 rows": (
            choosing,
            api("import mcugen; mcugen.train('some.csv', 'y', model='auto')", ""),
            1,
        ),
        "`predict` of 30 trees of depth 8 on a million rows": (
            api("forest.predict(x)", FOREST),
            api("model.predict(x)", FOREST),
            1.2,
        ),
    }
    lines = []
    for name, (theirs, ours, asked) in jobs.items():
        peer, own = (cost.seconds for cost in best(theirs, ours, runs=3))
        mark(f"{name}: times as fast as scikit-learn", peer / own, asked)
        lines.append([name, f"{peer:.2f} s", f"{own:.2f} s", f"{peer / own:.1f}x"])
    publish("scikit-learn", table(["work", "scikit-learn", "mcugen", "faster by"], lines), PAGE)


def main() -> None:
    with scratch_folder():
        beside_scikit_learn()
        lines = [measure(place, kind) for place, kind in enumerate(KINDS)]
    heading = ["kind", f"`train`, {SMALL:,} rows", "API", "`export --fixed`", "`verify`", f"{LARGE:,} rows"]
    publish("kinds", table(heading, lines), PAGE)


if __name__ == "__main__":
    main()
