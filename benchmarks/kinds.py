"""CPU time and memory of each kind of model on this machine: `python -m benchmarks.kinds [--write]`."""

import math
import random
from collections.abc import Callable

from benchmarks.host import PAGE, api, best, cli, scratch_folder
from benchmarks.page import mark, publish, table

SMALL, LARGE = 1000, 100_000
POINTS_PER_UNIT = 20
Row = dict[str, float]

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


# Each kind's simulated rows, and its options.
KINDS: dict[str, tuple[Callable[[random.Random, int], Row], dict[str, str | int]]] = {
    "curve": (bent, {"target": "y", "model": "curve"}),
    "`--features auto`": (bent, {"target": "y", "features": "auto"}),
    "ellipsoid": (compass, {"model": "ellipsoid"}),
    "network": (interacting, {"target": "y", "model": "mlp"}),
    "forest": (interacting, {"target": "y", "model": "forest"}),
    "boosted trees": (interacting, {"target": "y", "model": "boost"}),
    "`--model auto`": (interacting, {"target": "y", "model": "auto"}),
    f"a fleet, {POINTS_PER_UNIT} rows a unit": (fleet, {"target": "y", "unit": "serial", "degree": 2}),
}


def simulate(path: str, count: int, reading: Callable[[random.Random, int], Row]) -> None:
    generator = random.Random(0)
    with open(path, "w") as file:
        for place in range(count):
            row = reading(generator, place)
            if not place:
                print(*row, sep=",", file=file)
            print(*(round(value, 2) for value in row.values()), sep=",", file=file)


def measure(place: int, kind: str) -> list[str]:
    reading, options = KINDS[kind]
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    simulate("small.csv", SMALL, reading)
    simulate("large.csv", LARGE, reading)
    small = [
        cli(f"train small.csv {flags} -o {place}.json")(),
        api(f"train('small.csv', **{options})")(),
        cli(f"export {place}.json --fixed --mcu uno -o m{place}.h")(),
        cli(f"verify {place}.json m{place}.h")(),
    ]
    large = cli(f"train large.csv {flags}")()
    return [kind, *(f"{cost.seconds:.1f} s" for cost in small), str(large)]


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
