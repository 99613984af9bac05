"""Seeded random models and export options, from simulated data."""

import itertools

import msgspec
import numpy as np

import mcugen
from mcugen.data.statistics import describe_inputs
from mcugen.model import FORMAT, Classes, Input, Layer, Layers, Model, Output, Tree, Trees, formula
from mcugen.model.layers import layer, unscaled
from mcugen.model.stream import BANDS, Feature, Stream

ONE_COLUMN = [
    "{a}",
    "log({a})",
    "1/{a}",
    "sqrt({a})",
    "{a}^2",
    "{a}^-2",
    "{a}^1.7",
    "exp(-{a}/{top})",
    "abs({a}-{middle})",
    "log({a}/({beyond}-{a}))",
    "{a}*log({a})",
    "2^({a}/{top})",
]
TWO_COLUMNS = [
    "{a}*{b}",
    "{a}/{b}",
    "log({a}+{b})",
    "sqrt({a}^2+{b}^2)",
    "{a}*sqrt({b})",
    "({a}-{b})^2",
    "log({a}/{b})",
    "{a}/({a}+{b})",
]
CHIPS = [(), ("uno",), ("cortex-m0",), ("cortex-m3",), ("cortex-m4f",), ("rv32imc",), ("uno", "cortex-m4f")]


def column(rng, positive, rows=200):
    """Counts of 4 to 30 bits, or decimals of any size, near zero or far from it."""
    span = 2.0 ** rng.integers(4, 31) if rng.random() < 0.5 else 10.0 ** rng.integers(-3, 5)
    low = span * rng.choice([0.03, 0.3, 1] if positive else [-3, -0.5, 0, 0.1, 20 if span < 2**20 else 0])
    values = low + span * rng.random(rows)
    if span >= 16 and rng.random() < 0.7:
        return np.maximum(np.rint(values), 1) if positive else np.rint(values)
    return np.round(values, int(rng.integers(2, 5) - np.log10(span))) if rng.random() < 0.7 else values


def regression(rng, inputs, degree, formulas=False):
    table = {f"x{j}": column(rng, formulas) for j in range(inputs)}
    features = list(table)
    if formulas:
        features = []
        for _ in range(rng.integers(1, 4)):
            a, b = rng.permutation(list(table))[[0, -1]]
            top = table[a].max()
            shape = rng.choice(TWO_COLUMNS if a != b and rng.random() < 0.5 else ONE_COLUMN)
            features.append(shape.format(a=a, b=b, top=top, middle=np.median(table[a]), beyond=top * 1.05))
        features = list(dict.fromkeys(features))
    values = np.array([formula.evaluate(formula.parse(each), table) for each in features]).T
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    targets = [f"y{k}" for k in range(rng.choice([1, 1, 2]))]
    for target in targets:
        clean = sum((scaled @ rng.normal(size=len(features))) ** p / p**2 for p in range(1, degree + 1))
        noisy = clean + rng.normal(0, np.ptp(clean) * 10.0 ** rng.integers(-5, -1), len(clean))
        table[target] = (noisy + np.ptp(clean) * rng.choice([0, 0, 3, -50])) * 10.0 ** rng.integers(-4, 5)
    scaler = str(rng.choice(["zscore", "mean"]))
    return mcugen.train(table, targets, features=features, degree=degree, scaler=scaler)


def network(rng, sizes, activation, classifier):
    """Random weights. `sizes` runs from the inputs to the outputs, and may have no hidden layer."""
    x = np.column_stack([column(rng, False) for _ in range(sizes[0])])
    names = [f"x{j}" for j in range(sizes[0])]
    layers = [
        Layer(
            theta=tuple(map(tuple, rng.normal(0, 1 / np.sqrt(m), (n, m + 1)).tolist())),
            activation=activation if k < len(sizes) - 1 else "identity",
        )
        for k, (m, n) in enumerate(itertools.pairwise(sizes), 1)
    ]
    labels = tuple(f"class {k}" for k in range(max(sizes[-1], 2)))
    return Model(
        format=FORMAT,
        kind="random",
        rows=len(x),
        inputs=describe_inputs(names, [x]),
        body=Layers(
            features=tuple(names),
            scaler="zscore",
            mean=tuple(x.mean(axis=0).tolist()),
            std=tuple(x.std(axis=0).tolist()),
            terms=tuple((j,) for j in range(sizes[0])),
            layers=tuple(layers),
        ),
        outputs=tuple(Output(name=f"y{k}", min=-2.0, max=2.0) for k in range(1 if classifier else sizes[-1])),
        classes=Classes(labels=labels, gap=0.003, probability="softmax") if classifier else None,
    )


def model(seed):
    """A model and options for it. Consecutive seeds go through every family."""
    rng = np.random.default_rng(seed)
    pick = lambda *choices: choices[rng.integers(len(choices))]  # noqa: E731
    match seed % 8:
        case 0:
            made = regression(rng, pick(1, 2, 3, 6, 20, 40), 1)
        case 1:
            made = regression(rng, 1, pick(2, 3, 4, 5, 6))
        case 2:
            made = regression(rng, *pick((2, 2), (2, 4), (3, 3), (4, 2), (6, 3)))
        case 3:
            made = regression(rng, 1, pick(1, 2, 3), formulas=True)
        case 4 | 5:
            made = regression(rng, pick(2, 3), pick(1, 1, 2), formulas=True)
        case 6:
            sizes = pick((1, 4, 1), (3, 5, 2), (8, 14, 1), (4, 8, 8, 1), (20, 6, 1))
            made = network(rng, sizes, pick("relu", "relu", "tanh", "logistic"), False)
        case 7:
            made = network(
                rng, pick((3, 1), (4, 3), (5, 9), (3, 6, 1), (10, 12, 4)), pick("relu", "tanh"), True
            )
    options = {"mcu": pick(*CHIPS), "optimize": pick("speed", "speed", "size"), "self_test": bool(seed % 3)}
    if rng.random() < 0.3:
        options["tolerance"] = {
            each.name: (each.max - each.min) * pick(0.05, 0.01, 0.002) for each in made.outputs
        }
    return made, options


def _tree(rng, x, depth, leaf, first):
    """Thresholds on readings, between them, and now and then beyond them all or beyond an earlier split."""
    nodes = []

    def grow(rows, levels):
        place, j = len(nodes), int(rng.integers(x.shape[1]))
        nodes.append([j, 0.0, -1, -1, leaf()])
        if levels and len(rows) > 1 and rng.random() < 0.9:
            a, b = rng.choice((rows if rng.random() < 0.9 else x)[:, j], 2)
            nodes[place][1] = threshold = rng.choice([a, (a + b) / 2, 3 * a - 2 * b], p=[0.45, 0.45, 0.1])
            left = rows[:, j] <= threshold
            nodes[place][2:4] = grow(rows[left], levels - 1), grow(rows[~left], levels - 1)
        return place

    grow(x, depth)
    return Tree.from_nodes(*zip(*nodes, strict=True), first)


def trees(seed):
    """Random trees and options. Consecutive seeds give forests and boosters, of numbers and of classes."""
    rng = np.random.default_rng(seed)
    pick = lambda *choices: choices[rng.integers(len(choices))]  # noqa: E731
    x = np.column_stack([column(rng, False) for _ in range(pick(1, 2, 3, 5, 9))])
    boosted, classifier = seed % 2, seed // 2 % 2
    width = pick(1, 3) if boosted else pick(2, 3, 4) if classifier else pick(1, 1, 2)
    count, depth = pick((1, 6), (4, 5), (12, 3), (14, 4))
    size, middle = (1.0, 0.0) if classifier else (10.0 ** rng.integers(-3, 4), pick(0, 0, 300))

    def leaf():
        if classifier and not boosted:
            return rng.dirichlet(np.ones(width)) if rng.random() < 0.2 else rng.permutation(np.eye(width)[0])
        return size * (rng.normal(size=1) if boosted else middle + rng.normal(size=width))

    body = Trees(
        base=tuple((boosted * size * (middle + rng.normal(size=width))).tolist()),
        divisor=1 if boosted else count,
        trees=tuple(
            _tree(rng, x, depth, leaf, k) for _ in range(count) for k in range(width if boosted else 1)
        ),
    )
    values, labels = body.values((), x), tuple(f"class {k}" for k in range(max(width, 2)))
    made = Model(
        format=FORMAT,
        kind="random",
        rows=len(x),
        inputs=describe_inputs([f"x{j}" for j in range(x.shape[1])], [x]),
        body=body,
        outputs=tuple(
            Output(name=f"y{k}", min=float(each.min()), max=float(each.max()))
            for k, each in enumerate(values.T[: 1 if classifier else width])
        ),
        classes=Classes(labels=labels, gap=0.003, probability="softmax" if boosted else "votes")
        if classifier
        else None,
    )
    return made, {
        "mcu": pick(*CHIPS),
        "optimize": ("speed", "size")[seed // 4 % 2],
        "self_test": bool(seed % 3),
    }


def curves(seed):
    """Consecutive seeds give an exact table, noisy readings, a formula and a transformed target."""
    rng = np.random.default_rng(seed)
    pick = lambda *choices: choices[rng.integers(len(choices))]  # noqa: E731
    x = np.unique(column(rng, True, pick(5, 12, 40) if seed % 4 == 0 else 200))
    size, place = 10.0 ** rng.integers(-2, 4), (x - x[0]) / np.ptp(x)
    options = {
        "mcu": pick(*CHIPS, ("attiny85",)),
        "optimize": pick("speed", "size"),
        "self_test": bool(seed % 3),
    }
    match seed % 4:
        case 0:
            steps = rng.exponential(1, len(x)) * rng.choice([0, 1, 1, pick(1, -1)], len(x)) + (x == x[1])
            made = mcugen.train(
                {"x": x, "y": pick(size, -size) * np.cumsum(steps)}, "y", model="curve", exact=True
            )
        case 1:
            clean = pick(np.tanh(6 * place - 2), np.sin(7 * place), -np.log(place + 0.02))
            made = mcugen.train(
                {"x": x, "y": size * (clean + rng.normal(0, 0.003, len(x)))}, "y", model="curve"
            )
        case 2:
            shape = rng.choice(ONE_COLUMN[1:]).format(
                a="x", top=x[-1], middle=np.median(x), beyond=x[-1] * 1.05
            )
            made = mcugen.train(formula=f"y={size}*{shape}", input={"x": (x[0], x[-1])})
        case 3:
            table = {"x": x, **({"z": rng.uniform(-1, 1, len(x)).round(2)} if rng.random() < 0.6 else {})}
            table["y"] = size * np.exp(3 * place + 0.2 * table.get("z", 0) + rng.normal(0, 0.01, len(x)))
            made = mcugen.train(table, pick("log(y)", "sqrt(y)", f"1/(y+{40 * size})"), degree=pick(1, 2))
    output = made.outputs[0]
    if made.is_reference and rng.random() < 0.7:
        options["max_error"] = output.worst + (output.max - output.min) * pick(0.01, 0.001, 0.0002)
    if rng.random() < 0.2:
        options["clamp"] = {"y": (output.min, (output.min + output.max) / 2)}
    return made, options


def fleet(rng):
    """Units that share a polynomial's shape, each with its own offset, gain and bow."""
    inputs, degree = [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (3, 1)][rng.integers(6)]
    units, points = rng.choice([3, 8, 30]), 16
    table = {f"x{j}": column(rng, False, units * points) for j in range(inputs)}
    scaled = np.array([(each - each.mean()) / each.std() for each in table.values()]).T
    along, serial = scaled @ rng.normal(size=inputs), np.repeat(np.arange(units), points)
    offset, gain, bow = rng.normal((0, 1, 0.05 * (degree > 1)), (0.1, 0.03, 0.002), (units, 3))[serial].T
    y = offset + gain * along + bow * along**degree + rng.normal(0, 0.002, len(along))
    table |= {"serial": serial, "y": (y + rng.choice([0, 10])) * 10.0 ** rng.integers(-2, 4)}
    return mcugen.train(table, "y", unit="serial", degree=degree)


def calibrated(seed):
    """Even seeds give a fleet. Odd ones give a trim on a polynomial, a curve or a network, in turn."""
    rng = np.random.default_rng(seed)
    options = {"mcu": CHIPS[rng.integers(len(CHIPS))], "optimize": ("speed", "size")[rng.integers(2)]}
    options["trim_limits"] = ("50%:20%", "5%:2%", "200%:50%")[rng.integers(3)]
    if seed % 2 == 0:
        return fleet(rng), options
    makers = [
        lambda: regression(rng, rng.integers(1, 4), rng.integers(1, 3)),
        lambda: curves(4 * seed + 1)[0],
        lambda: network(rng, (3, 5, 1), "relu", False),
    ]
    return makers[seed // 2 % 3](), options | {"trim": True}


def stream(seed):
    """Odd seeds have windows: side by side, overlapping, buffered and with gaps, in turn."""
    random = np.random.default_rng(seed)
    channels = []
    for j in range(random.integers(1, 4)):
        span = int(2 ** random.uniform(3, 22 if seed % 5 == 4 else 15))
        low, decimals = int(random.integers(-2 * span, span)), int(random.integers(0, 2))
        low, high = low / 10**decimals, (low + span) / 10**decimals
        channels.append(Input(name=f"c{j}", min=low, max=high, mean=(low + high) / 2, decimals=decimals))
    window = int(random.choice([1, 2, 5, 16, 37, 64, 100], p=[0.05, 0.05, 0.1, 0.2, 0.2, 0.2, 0.2])) * (
        seed % 2
    )
    hop = max([window, window * 2 // 5, window // 30, window + 3][seed // 2 % 4], 1) if window else 1
    made = Stream(inputs=tuple(channels), features=(), window=window, hop=hop)
    kinds = [("sample", 0), *itertools.product(("lag", "diff", "mean", "ema"), (1, 2, 7, 16))]
    if window:
        kinds = [(name, 0) for name in ("mean", "std", "min", "max", "absdiff", "turns")]
        kinds += [("band", octave) for octave in range(1, BANDS + 1)]
    features = []
    for j in range(len(channels)):
        own = [Feature(function=name, channel=j, size=size) for name, size in kinds]
        own = [each for each in own if made.allows(each)]
        for k in random.permutation(len(own))[: random.integers(1, len(own) + 1)][:8]:
            shifted = msgspec.structs.replace(own[k], shift=int(random.integers(2, 5)))
            features.append(shifted if made.allows(shifted) else own[k])
    return msgspec.structs.replace(made, features=tuple(features))


def sum_of_features(stream):
    """A sum of the features, each over its own range."""
    inputs, theta = [], [0.0]
    for name, feature in zip(stream.names, stream.features, strict=True):
        step = stream.step(feature)
        counts = stream.sample_counts(np.array([[each.min, each.max] for each in stream.inputs]).T)
        low, high = (float(end * step) for end in stream.reach(feature, counts[:, feature.channel].tolist()))
        inputs.append(Input(name=name, min=low, max=high, mean=low, decimals=None, step=str(step)))
        theta.append(1 / max(high - low, float(step)))
    names = [formula.show(formula.Column(name)) for name in stream.names]
    output = Output(name="y", min=0.0, max=float(len(inputs)))
    body = unscaled(names, [layer(np.array([theta]))])
    return Model(
        format=FORMAT,
        kind="linear",
        rows=0,
        inputs=tuple(inputs),
        body=body,
        outputs=(output,),
        stream=stream,
    )


def streams(seed):
    return sum_of_features(stream(seed)), {}


def anomaly(seed):
    """Of a simulated machine with two healthy states."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, np.repeat([100, 900], 800), (2, 1600)).round()
    return mcugen.train({"a": a, "b": b}, model="anomaly", window=16, false_alarms="10%"), {}
