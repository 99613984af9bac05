"""CPU time and memory of each command on this machine, beside a script with pandas, scikit-learn and m2cgen.

    python -m benchmarks.host [--write]

Every figure comes from a process of its own. A child's peak memory starts at its parent's, so this module
imports neither NumPy nor mcugen, and holds no large table.
"""

import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.page import mark, publish, table

PAGE = "host-speed.md"
SMALL, LARGE, SOME = 53, 2_000_000, 500_000
DISTINCT = 20_000  # rows that are simulated. A longer table repeats them
NAMES = [*"abcdefgh", "y"]
DECIMALS = ["%.4f"] * 9
COUNTS = [*["%.0f"] * 4, *["%.1f"] * 4, "%.2f"]

PEER = """
import sys, m2cgen, pandas
from sklearn.linear_model import LinearRegression
x = pandas.read_csv(sys.argv[1])
y = x.pop("y")
open("peer.c", "w").write(m2cgen.export_to_c(LinearRegression().fit(x, y)))
"""
ESTIMATOR = """
import pandas, skops.io
from sklearn.linear_model import LinearRegression
x = pandas.read_csv("small.csv")
y = x.pop("y")
skops.io.dump(LinearRegression().fit(x, y), "fit.skops")
"""
TIMED = """
import os, time
{setup}
def spent():
    return time.process_time() + sum(os.times()[2:4])  # the compiler's too
start = spent()
{call}
print(spent() - start)
"""
# Each verb on the command line and in Python, in an order in which each finds the files that it needs.
VERBS = {
    "train": ("{data} --target y -o m.json", "train('{data}', 'y').save('m.json')"),
    "predict": ("m.json {data}", "predict('m.json', '{data}')"),
    "export": ("m.json -o {data}.h", "export('m.json', '{data}.h')"),
    "export --fixed": ("m.json -o {data}.fixed.h", "export('m.json', '{data}.fixed.h', fixed=True)"),
    "verify": (
        "m.json {data}.fixed.h --data {data}",
        "assert_verified('m.json', '{data}.fixed.h', '{data}')",
    ),
    "build": ("{data} --target y -o {data}.out", "build('{data}', 'y')"),
    "build --check": (
        "{data} --target y -o {data}.out",
        "assert build('{data}', 'y', '{data}.out', check=True).passed",
    ),
    "testbench": ("m.json {data}.fixed.h -o {data}.test.h", "testbench('m.json', '{data}.fixed.h')"),
    "import": ("fit.skops --data {data} -o i.json", "import_model('fit.skops', '{data}').save('i.json')"),
}


def stamp(row: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1.7e9 + row))


def pairs(cells: Sequence[str]) -> str:
    return ",".join(map("{}:{}".format, NAMES, cells))


# Ways to save a table: its header, and the line for a row's number and cells.
HEADER = ",".join(NAMES)
FORMS: dict[str, tuple[str, Callable[[int, list[str]], str]]] = {
    "commas": (HEADER, lambda _, cells: ",".join(cells)),
    "semicolons and decimal commas": (";".join(NAMES), lambda _, cells: ";".join(cells).replace(".", ",")),
    "runs of spaces": ("  ".join(NAMES), lambda _, cells: "  ".join(cells)),
    "an empty cell every 1,000 rows": (HEADER, lambda i, x: ",".join(x if i % 1000 else ["", *x[1:]])),
    "a time stamp and a text column": (f"time,note,{HEADER}", lambda i, x: ",".join([stamp(i), "ok", *x])),
    "notes beside the table": (f"{HEADER},,note,1", lambda _, cells: ",".join(cells) + ",,,"),
    "`label:value` pairs": ("", lambda _, cells: pairs(cells)),
    "pairs after ESP-IDF's prefix": ("", lambda i, cells: f"I ({i}) probe: {pairs(cells)}"),
    "JSON lines": ("", lambda _, cells: json.dumps(dict(zip(NAMES, map(float, cells), strict=True)))),
}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


Job = Callable[[], Cost]


def simulate(path: str, rows: int, formats: Sequence[str] = DECIMALS, form: str = "commas") -> None:
    """Noisy readings, and a last column `y` that is linear in them."""
    generator = random.Random(0)
    sensors = [(generator.uniform(0, 2000), generator.uniform(5, 300)) for _ in formats[1:]]
    gains = [generator.gauss() for _ in sensors]
    header, spell = FORMS[form]
    if len(formats) != len(NAMES):
        header = ",".join([*(f"x{j}" for j in range(len(sensors))), "y"])
    with open(path, "w") as file:
        file.write(header + "\n")
        lines = []
        for row in range(min(rows, DISTINCT)):
            x = [generator.gauss(mean, spread) for mean, spread in sensors]
            y = generator.gauss(sum(value * gain for value, gain in zip(x, gains, strict=True)), 5)
            lines.append(spell(row, [each % value for each, value in zip(formats, [*x, y], strict=True)]))
        file.writelines(["\n".join(lines) + "\n"] * (rows // len(lines)))


def measure(*arguments: str) -> Cost:
    """Of one run of Python, with whatever it starts."""
    with open("stdout", "wb") as output, subprocess.Popen([sys.executable, *arguments], stdout=output) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(arguments)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def cli(arguments: str) -> Job:
    return partial(measure, "-m", "mcugen", *arguments.split())


def api(call: str, setup: str = "from mcugen import *") -> Job:
    """The time of the call alone, and the memory of its whole process."""

    def run() -> Cost:
        whole = measure("-c", TIMED.format(setup=setup, call=call))
        return Cost(float(Path("stdout").read_text()), whole.megabytes)

    return run


def best(*jobs: Job, runs: int) -> list[Cost]:
    """Each job's quickest run. They take turns, so that a busy spell falls on all alike."""
    return [min(costs) for costs in zip(*([job() for job in jobs] for _ in range(runs)), strict=True)]


def beside_the_script() -> None:
    simulate("counts.csv", LARGE, COUNTS)
    lines = []
    for name, data in {
        f"{SMALL} rows": "small.csv",
        "2 million rows, four decimals": "large.csv",
        "2 million rows, counts and tenths": "counts.csv",
    }.items():
        script = partial(measure, "-c", PEER, data)
        jobs = script, cli(f"train {data} --target y -o m.json"), cli(f"export m.json -o peer_{data}.h")
        peer, train, export = best(*jobs, runs=5)
        ratio = peer.seconds / (train.seconds + export.seconds)
        lines.append([name, str(peer), str(train), str(export), f"{ratio:.1f}x"])
        mark(f"{name}: times as fast as the script", ratio, 2 if data == "small.csv" else 1.5)
        if data != "small.csv":
            mark(f"{name}: share of the script's memory", train.megabytes / peer.megabytes, 0.5, at_most=True)
    publish("script", table(["table", "script", "`train`", "`export`", "faster by"], lines), PAGE)


def each_command() -> None:
    measure("-c", ESTIMATOR)
    costs: dict[str, list[Cost]] = {verb: [] for verb in VERBS}
    for data, runs in ("small.csv", 2), ("large.csv", 1):
        for verb, (arguments, call) in VERBS.items():
            jobs = cli(f"{verb} {arguments}".format(data=data)), api(call.format(data=data))
            costs[verb] += best(*jobs, runs=runs)
    lines = [
        [f"`{verb}`", *(f"{each.seconds:.2f} s" for each in row), f"{row[2].megabytes:.0f} MB"]
        for verb, row in costs.items()
    ]
    heading = ["command", f"{SMALL} rows", "API", "2 million rows", "API", "memory there"]
    publish("commands", table(heading, lines), PAGE)


def each_form() -> None:
    lines = []
    for form in FORMS:
        simulate("form.txt", SOME, form=form)
        lines.append([form, *map(str, best(cli("train form.txt --target y"), runs=2))])
    publish("forms", table([f"{SOME:,} rows saved with", "`train`"], lines), PAGE)


def five_times_the_rows() -> list[list[str]]:
    simulate("huge.csv", 5 * LARGE)
    large, huge = best(cli("train large.csv --target y"), cli("train huge.csv --target y"), runs=1)
    os.remove("huge.csv")
    mark("five times the rows: times the time", huge.seconds / large.seconds, 5.5, at_most=True)
    mark("five times the rows: times the memory", huge.megabytes / large.megabytes, 1.1, at_most=True)
    return [["`train` on 10 million rows", str(huge)]]


def million_inputs() -> list[list[str]]:
    """A range of 2^20 whole numbers is tried in full."""
    cli("train small.csv --target y --features a -o one.json")()
    cli("export one.json --fixed --input a=0:1048575:1 --tolerance 100 -o subject.h")()
    check = "result = verify('one.json', 'subject.h')\nassert result.passed and result.runs[0].inputs > 1e6"
    (cost,) = best(api(check), runs=3)
    mark("seconds to verify a million inputs", cost.seconds, 1, at_most=True)
    return [["`mcugen.verify` on each of a million inputs, compiling included", str(cost)]]


def thousand_terms() -> list[list[str]]:
    lines = []
    for name, inputs, degree in ("1,000 inputs", 1000, 1), ("44 inputs at degree 2", 44, 2):
        simulate("wide.csv", 3000, ["%.1f"] * (inputs + 1))
        cli(f"train wide.csv --degree {degree} --target y -o wide.json")()
        cost = cli(f"export wide.json --fixed -o wide{degree}.h")()
        mark(f"seconds for a fixed export of {name}", cost.seconds, 10, at_most=True)
        lines.append([f"`export --fixed` of {name}", str(cost)])
    return lines


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="mcugen") as folder, contextlib.chdir(folder):
        # Installed packages have their bytecode, which a checkout may lack. Both sides get the same.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, which would count against the script
        yield


def main() -> None:
    with scratch_folder():
        simulate("small.csv", SMALL)
        simulate("large.csv", LARGE)
        beside_the_script()
        each_command()
        each_form()
        lines = [*five_times_the_rows(), *million_inputs(), *thousand_terms()]
        publish("large jobs", table(["job", "cost"], lines), PAGE)


if __name__ == "__main__":
    main()
