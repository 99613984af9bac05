"""`--model ellipsoid`: the offset and the symmetric matrix that map readings onto the unit sphere.

A magnetometer or an accelerometer that is turned about reads one field from many directions. Its offsets
(hard iron) move that sphere, and its gains and their coupling (soft iron) stretch it into an ellipsoid.
"""

import itertools
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from mcugen.data.columns import with_units
from mcugen.errors import McugenError
from mcugen.model import FORMAT, Input, Layers, Model, Output, formula
from mcugen.model.layers import layer
from mcugen.model.score import score
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing
from mcugen.training.dataset import SEED, Dataset
from mcugen.training.estimators.scaling import feature_values
from mcugen.training.options import TrainOptions
from mcugen.training.result import Training

_STEPS = 20  # of Gauss and Newton's method
_LEAST_COVERAGE = 0.01  # half a sphere has about a third of this
_FLATTEST = 3  # the longest radius over the shortest
_MOST_SCATTER = 0.15  # of the length
_EVEN_POINTS = 4000

Pairs = list[tuple[int, int]]
"""The entries of the matrix that are fitted, from its upper triangle."""


@dataclass(frozen=True)
class _Ellipsoid:
    centre: Floats
    matrix: Floats

    def mapped(self, x: Floats) -> Floats:
        return (x - self.centre) @ self.matrix

    @property
    def radii(self) -> Floats:
        """Along the inputs' own axes."""
        radii: Floats = 1 / np.linalg.norm(self.matrix, axis=0)
        return radii


def fit_ellipsoid(dataset: Dataset, options: TrainOptions) -> Training:
    features = dataset.roles.features
    x, names = feature_values(features, dataset.sample.x), [formula.show(each) for each in features]
    axes = range(len(names))
    if len(names) not in (2, 3):
        raise McugenError(
            f"An ellipsoid takes the two or three axes of one sensor, and here there are {listing(names)}. "
            "Choose them with --features."
        )
    notes: list[str] = []
    if (found := _fitted(x, list(itertools.combinations_with_replacement(axes, 2)))) is None:
        found = _fitted(x, [(j, j) for j in axes], along_axes=True)
        notes.append("The readings lie along the axes, so each axis has a gain, and no coupling is fitted.")
    if found is None:
        raise McugenError(
            f"These {dataset.count:,} readings cover too little of the sphere, or do not lie on one. Log "
            f"{listing(names)} while turning the sensor every way, upside down too, in a steady field. For a "
            "compass that stays level, give its two level axes to --features."
        )
    mapped = found.mapped(x)
    lengths = np.linalg.norm(mapped, axis=1, keepdims=True)
    nearest = mapped / lengths
    off, errors = score(np.ones_like(lengths), lengths), score(nearest, mapped)
    notes += [
        f"Centre ({_figures(found.centre)}), radii ({_figures(found.radii)}).",
        f"The length still varies by {off.rmse[0]:.2%} RMS, and by {off.worst[0]:.2%} at worst. "
        "Each output's error is its distance from the nearest point of the sphere.",
    ]
    outputs = tuple(
        Output(name=f"{name}_unit", min=-1.0, max=1.0, rmse=rmse, worst=worst)
        for name, rmse, worst in zip(names, errors.rmse.tolist(), errors.worst.tolist(), strict=True)
    )
    body = Layers(
        features=tuple(names),
        scaler="mean",
        mean=tuple(found.centre.tolist()),
        std=(1.0,) * len(names),
        terms=tuple((j,) for j in axes),
        layers=(layer(np.column_stack([np.zeros(len(names)), found.matrix])),),
    )
    model = Model(
        format=FORMAT,
        kind="ellipsoid",
        rows=len(x),
        inputs=_whole_sphere(dataset, found),
        body=body,
        outputs=outputs,
    )
    return Training(
        with_units(model, dataset.table), options, replace(dataset.sample, y=nearest), notes=tuple(notes)
    )


def _whole_sphere(dataset: Dataset, found: _Ellipsoid) -> tuple[Input, ...]:
    """The inputs, with ranges that hold every orientation, and not only those that were logged."""
    if not all(isinstance(each, formula.Column) for each in dataset.roles.features):
        return dataset.inputs
    halves = np.linalg.norm(np.linalg.inv(found.matrix), axis=0)
    ends = zip(
        dataset.inputs, (found.centre - halves).tolist(), (found.centre + halves).tolist(), strict=True
    )
    return tuple(
        msgspec.structs.replace(
            each,
            min=min(each.min, round(low, each.decimals or 0)),
            max=max(each.max, round(high, each.decimals or 0)),
        )
        for each, low, high in ends
    )


def _fitted(x: Floats, pairs: Pairs, along_axes: bool = False) -> _Ellipsoid | None:
    """The least-squares ellipsoid, or None where the readings do not fix one."""
    mean, size = x.mean(axis=0), x.std(axis=0).max()
    if len(x) < len(pairs) + x.shape[1] or not size:
        return None
    unit = (x - mean) / size
    with np.errstate(all="ignore"):
        found = _algebraic(unit, pairs)
        for _ in range(_STEPS):
            found = found and _improved(found, unit, pairs)
    if found is None:
        return None
    mapped, gains = found.mapped(unit), np.linalg.eigvalsh(found.matrix)
    lengths = np.linalg.norm(mapped, axis=1, keepdims=True)
    directions = mapped / lengths
    # Noise about a circle or a cap passes for a small, flat ellipsoid that is well covered.
    plausible = gains[-1] < _FLATTEST * gains[0] and lengths.std() < _MOST_SCATTER
    if not plausible or _coverage(directions, pairs) < _LEAST_COVERAGE:
        return None
    if along_axes and abs(directions).max(axis=1).min() < 0.9:
        return None
    return _Ellipsoid(mean + size * found.centre, found.matrix / size)


def _terms(x: Floats, pairs: Pairs) -> Floats:
    """What a quadric multiplies by each entry of its matrix, and then by each of its linear coefficients."""
    return np.column_stack([*(x[:, i] * x[:, j] * (1 + (i != j)) for i, j in pairs), x])


def _symmetric(entries: Floats, pairs: Pairs) -> Floats:
    matrix = np.zeros((pairs[-1][0] + 1,) * 2)
    for (i, j), entry in zip(pairs, entries, strict=True):
        matrix[i, j] = matrix[j, i] = entry
    return matrix


def _algebraic(x: Floats, pairs: Pairs) -> _Ellipsoid | None:
    """A start, from x'Qx + b'x = 1, which is linear in Q and b. The readings' mean must be zero."""
    solution = np.linalg.lstsq(_terms(x, pairs), np.ones(len(x)), rcond=None)[0].astype(np.float64)
    quadric = _symmetric(solution[: len(pairs)], pairs)
    squares, axes = np.linalg.eigh(quadric)
    if not squares[0] > 1e-6 * squares[-1] > 0:
        return None
    centre = axes / squares @ axes.T @ solution[len(pairs) :] / -2
    return _Ellipsoid(centre, axes * np.sqrt(squares / (1 + centre @ quadric @ centre)) @ axes.T)


def _improved(found: _Ellipsoid, x: Floats, pairs: Pairs) -> _Ellipsoid | None:
    """One step towards the least squares of length - 1."""
    mapped, offsets = found.mapped(x), x - found.centre
    lengths = np.linalg.norm(mapped, axis=1)
    along = mapped / lengths[:, None]
    by_entry = [
        (along[:, i] * offsets[:, j] + along[:, j] * offsets[:, i]) / (1 + (i == j)) for i, j in pairs
    ]
    slopes = np.column_stack([*by_entry, -along @ found.matrix])
    if not np.isfinite(slopes).all():
        return None
    step = np.linalg.lstsq(slopes, 1 - lengths, rcond=None)[0]
    return _Ellipsoid(found.centre + step[len(pairs) :], found.matrix + _symmetric(step[: len(pairs)], pairs))


def _coverage(directions: Floats, pairs: Pairs) -> float:
    """How well the worst-fixed mix of coefficients is fixed, where readings spread evenly would give 1.

    A direction counts once, however long the sensor lay in it.
    """
    distinct = directions[np.unique(np.rint(8 * directions), axis=0, return_index=True)[1]]
    even = np.random.default_rng(SEED).normal(size=(_EVEN_POINTS, directions.shape[1]))
    seen, ideal = _terms(distinct, pairs), _terms(even / np.linalg.norm(even, axis=1, keepdims=True), pairs)
    return float(
        np.linalg.eigvals(np.linalg.solve(ideal.T @ ideal / len(ideal), seen.T @ seen / len(seen))).real.min()
    )


def _figures(values: Floats) -> str:
    return ", ".join(roughly(value, 5) for value in values)
