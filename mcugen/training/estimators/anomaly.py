"""`--model anomaly`: how far a row is from the nearest of a few healthy states.

Each state is a Gaussian with a full covariance. A row's distance from it is the sum of the sizes of its
whitened coordinates. That, and the least of several, is exactly a ReLU network, so the score takes the
same path to a header as any network does. The threshold that divides it comes from held-out rows.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from mcugen import limits
from mcugen.data import Table
from mcugen.data.columns import model_columns, with_units
from mcugen.data.streamed import FeatureTable
from mcugen.errors import McugenError, optional
from mcugen.model import FORMAT, Input, Layer, Layers, Model, Output, formula
from mcugen.model.anomaly import Anomaly
from mcugen.model.layers import layer
from mcugen.support.arrays import Floats, Integers
from mcugen.support.progress import progress
from mcugen.training.dataset import SEED, Dataset, Rows
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.estimators.threads import one_thread
from mcugen.training.folds import Folds
from mcugen.training.options import TrainOptions
from mcugen.training.result import Training
from mcugen.training.selection.selector import Candidate, select
from mcugen.training.stream.folds import healthy_folds

FALSE_ALARMS = 0.01
_MOST_STATES = 6
_FEWEST_ROWS = 10  # in all; and for each state, beyond one for each input
_CLUSTERED_ROWS = 2000
_MOST_WEIGHTS = 2000  # for several states
_TIE = 1.05  # a further state must shrink the normal region by this much along each input
_FAR = 20  # the least score at the end of an input's range, so that clamping cannot hide a fault
_SCALE = 10.0  # of scores, for the default tolerance


@dataclass(frozen=True)
class _State:
    rows: int
    centre: Floats
    whitener: Floats  # from a row less the centre, to coordinates of unit variance

    @classmethod
    def of(cls, x: Floats, floors: Floats) -> "_State":
        """Few rows flatter the thinnest directions, so the covariance is shrunk towards its diagonal."""
        covariance = np.atleast_2d(np.cov(x.T, bias=True))
        covariance += np.diag(covariance.diagonal() * x.shape[1] / len(x) + floors**2)
        spreads = np.sqrt(covariance.diagonal())
        squares, axes = np.linalg.eigh(covariance / spreads / spreads[:, None])
        return cls(len(x), x.mean(axis=0), (axes / np.sqrt(squares)).T / spreads)

    @property
    def axes(self) -> Floats:
        """A row for each input: what each whitened coordinate adds to it."""
        return np.asarray(np.linalg.inv(self.whitener), dtype=np.float64)


@dataclass(frozen=True, kw_only=True)
class _MixtureFit(Fit):
    states: Sequence[_State]


@dataclass(frozen=True, kw_only=True)
class Mixture(Estimator):
    kind: str = "anomaly"
    count: int  # of states
    floors: tuple[float, ...]  # the least spread of each input
    shares: dict[int, tuple[int, float]]  # an input's spread is also at least this share of that input

    @property
    def complexity(self) -> tuple[float, ...]:
        return (self.count,)

    def fit(self, rows: Rows) -> _MixtureFit:
        member = self._members(rows)
        groups = [rows.x[member == k] for k in np.unique(member)]
        # A few stray rows are no healthy state, and must not become one.
        groups = [x for x in groups if len(x) >= _FEWEST_ROWS // 2] or [rows.x]
        states = [_State.of(x, self._floors(x)) for x in groups]
        return _MixtureFit(self, rows, self.body(states, 1.0), states=states)

    def body(self, states: Sequence[_State], threshold: float) -> Layers:
        mean = np.mean([each.centre for each in states], axis=0)
        std = np.mean([np.linalg.norm(each.axes, axis=1) for each in states], axis=0)
        coordinates = np.vstack(
            [np.column_stack([each.whitener @ (mean - each.centre), each.whitener * std]) for each in states]
        )
        # |z| is relu(z) + relu(-z).
        sizes = layer(np.vstack([coordinates, -coordinates]) / threshold, "relu")
        distances = np.tile(np.repeat(np.eye(len(states)), len(mean), axis=1), 2)
        return Layers(
            features=tuple(map(formula.show, self.features)),
            scaler="zscore",
            mean=tuple(mean.tolist()),
            std=tuple(std.tolist()),
            terms=tuple((j,) for j in range(len(mean))),
            layers=(sizes, *_least_of(distances)),
        )

    def _floors(self, x: Floats) -> Floats:
        floors = np.array(self.floors)
        for own, (other, share) in self.shares.items():
            floors[own] = max(floors[own], share * np.sqrt(np.mean(x[:, other] ** 2)))
        return floors

    def _members(self, rows: Rows) -> Integers:
        if self.count == 1:
            return np.zeros(len(rows), dtype=np.int64)
        scales = np.hypot(rows.x.std(axis=0), self._floors(rows.x))
        mixture = optional("sklearn.mixture", "sklearn", "--model anomaly").GaussianMixture(
            self.count, reg_covar=1e-4, n_init=2, random_state=SEED
        )
        with warnings.catch_warnings(), one_thread(self.kind):
            warnings.simplefilter("ignore")  # about rows that repeat, and a last step that still moved
            mixture.fit(rows.thinned(_CLUSTERED_ROWS).x / scales)
            return np.asarray(mixture.predict(rows.x / scales))


def _least_of(values: Floats) -> Iterator[Layer]:
    """Layers for the least of some sums that are never negative: min(a, b) is relu(a) - relu(a - b)."""
    while (count := len(values)) > 1:
        firsts, pairs = values[::2], count // 2
        yield layer(np.pad(np.vstack([firsts, firsts[:pairs] - values[1::2]]), ((0, 0), (1, 0))), "relu")
        values = np.hstack([np.eye(len(firsts)), -np.eye(len(firsts), pairs)])
    yield layer(np.pad(values, ((0, 0), (1, 0))))


def fit_anomaly(dataset: Dataset, options: TrainOptions) -> Training:
    features, share = dataset.roles.features, options.false_alarms or FALSE_ALARMS
    if not all(isinstance(each, formula.Column) for each in features):
        raise McugenError("--model anomaly takes columns, history or statistics, and no formulas of them.")
    if dataset.count < _FEWEST_ROWS:
        raise McugenError(
            f"--model anomaly needs {_FEWEST_ROWS} healthy rows or windows, not {dataset.count}."
        )
    width = len(features)
    limits.check(width, limits.ANOMALY_INPUTS, "inputs for --model anomaly")
    dataset, folds = healthy_folds(dataset, _MOST_STATES)
    single = Mixture(features=features, count=1, floors=_half_steps(dataset), shares=_shares(dataset))
    counts = [
        count
        for count in range(1, _MOST_STATES + 1)
        if count == 1
        or (count * (width + _FEWEST_ROWS) <= len(folds.rows) and 2 * count * width**2 <= _MOST_WEIGHTS)
    ]
    with progress("Cross-validating"):
        tried = [_tried(replace(single, count=n), folds, share) for n in counts]
    winner = select(candidate for candidate, _ in tried)
    threshold = next(threshold for candidate, threshold in tried if candidate is winner)
    mixture = winner.estimator
    assert isinstance(mixture, Mixture)
    states = mixture.fit(dataset.rows).states
    model = Model(
        format=FORMAT,
        kind="anomaly",
        rows=dataset.count,
        inputs=_far_ranges(dataset.inputs, states, threshold),
        body=mixture.body(states, threshold),
        outputs=(Output(name="score", min=0.0, max=_SCALE),),
        validation=winner.splitting,
        anomaly=Anomaly(
            false_alarms=max(share, 1 / (len(folds.rows) + 1)),
            centres=tuple(tuple(each.centre.tolist()) for each in states),
            spreads=tuple(tuple(np.linalg.norm(each.axes, axis=1).tolist()) for each in states),
        ),
    )
    findings = tuple(_too_few(len(folds.rows), share))
    return Training(with_units(model, dataset.table), options, dataset.sample, findings=findings)


def with_test_alarms(training: Training, table: Table) -> Training:
    """For --test, whose rows may be healthy or not."""
    model = training.model
    scores = model.scores(model_columns(model, table))[:, 0]
    if not len(scores := scores[np.isfinite(scores)]):
        raise McugenError("--test: no row has every input.")
    assert model.anomaly
    anomaly = msgspec.structs.replace(model.anomaly, test_alarms=float(np.mean(scores > 1)))
    return replace(training, model=msgspec.structs.replace(model, anomaly=anomaly, test_rows=len(scores)))


def _tried(mixture: Mixture, folds: Folds, share: float) -> tuple[Candidate, float]:
    """Also its threshold. With no faults to test on, the best holds healthy rows most tightly.

    That is the size of a typical row's region: its state's volume, over the share of the rows that the state
    has. It is scaled to hold nine tenths of the held-out rows, since the threshold itself rests on very few.
    """
    rows, (splitting,) = folds.rows, folds.splittings
    fit = mixture.fit(replace(rows, y=np.zeros((len(rows), 1))))
    scores = np.sort(np.concatenate([answers[:, 0] for _, answers in fit.held_out(splitting)]))
    # A new healthy row is as likely to take any place among these, so this one is passed with that chance.
    threshold = max(float(scores[min(math.ceil((len(scores) + 1) * (1 - share)), len(scores)) - 1]), 1.0)
    weights = np.array([each.rows for each in fit.states]) / len(rows)
    volumes = np.array([-np.linalg.slogdet(each.whitener)[1] for each in fit.states]) - np.log(weights)
    size = float(np.quantile(scores, 0.9)) * math.exp(np.average(volumes, weights=weights) / rows.x.shape[1])
    return Candidate(fit, None, splitting.name, size, _TIE * size, sound=True), threshold


def _half_steps(dataset: Dataset) -> tuple[float, ...]:
    if isinstance(table := dataset.table, FeatureTable):
        return tuple(float(table.stream.step(each)) / 2 for each in table.stream.features)
    return tuple(
        max(0 if each.decimals is None else 10.0**-each.decimals / 2, max(-each.min, each.max) * 1e-6)
        for each in dataset.inputs
    )


def _shares(dataset: Dataset) -> dict[int, tuple[int, float]]:
    """The changes of a window's statistics that are no fault, however steady the healthy windows were.

    A level may move by as much as the signal vibrates. A measure of vibration may move by its standard error
    on plain noise, which is 1 / sqrt(2N) of it.
    """
    if not (isinstance(table := dataset.table, FeatureTable) and (window := table.stream.window)):
        return {}
    features, shares = table.stream.features, dict[int, tuple[int, float]]()
    stds = {each.channel: k for k, each in enumerate(features) if each.function == "std"}
    for k, each in enumerate(features):
        if each.function not in ("mean", "min", "max"):
            shares[k] = k, 1 / math.sqrt(2 * window)
        elif each.channel in stds:
            shares[k] = stds[each.channel], 1.0
    return shares


def _far_ranges(inputs: Sequence[Input], states: Sequence[_State], threshold: float) -> tuple[Input, ...]:
    """At either end of each range the score is at least _FAR, whatever the other inputs are."""
    centres = np.array([each.centre for each in states])
    reaches = _FAR * threshold * np.array([abs(each.axes).max(axis=1) for each in states])
    ends = zip(inputs, (centres - reaches).min(axis=0), (centres + reaches).max(axis=0), strict=True)

    def outward(end: float, decimals: int | None) -> float:
        return float(end if decimals is None else math.ceil(end * 10**decimals) / 10**decimals)

    return tuple(
        msgspec.structs.replace(
            each,
            min=min(each.min, -outward(-low, each.decimals)),
            max=max(each.max, outward(high, each.decimals)),
        )
        for each, low, high in ends
    )


def _too_few(rows: int, share: float) -> Iterator[str]:
    if share * (rows + 1) < 1:
        yield (
            f"{rows:,} healthy rows or windows cannot show false alarms as rare as {share:.2%}. The "
            f"threshold is their highest held-out score, so expect about {1 / (rows + 1):.1%}. Record more."
        )
