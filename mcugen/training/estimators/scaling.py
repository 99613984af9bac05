"""The scalers, and the body that holds their mean and std."""

from collections.abc import Iterable, Sequence

import numpy as np

from mcugen.data.statistics import ColumnStatistics
from mcugen.errors import McugenError
from mcugen.model import Layer, Layers, formula
from mcugen.model.basis import Basis
from mcugen.model.formula import Column, Formula
from mcugen.model.layers import feature_matrix
from mcugen.model.polynomial import Monomial
from mcugen.support.arrays import Floats
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.dataset import require_magnitudes
from mcugen.training.dataset.roles import input_names


def feature_values(features: tuple[Formula, ...], x: Floats) -> Floats:
    """A column for each feature, from one for each input."""
    return x if _are_columns(features) else feature_matrix(features, input_names(features), x)


def feature_statistics(features: tuple[Formula, ...], blocks: Iterable[Floats]) -> ColumnStatistics:
    statistics = ColumnStatistics(len(features))
    for x in blocks:
        statistics.add(feature_values(features, x))
    if not _are_columns(features):
        require_magnitudes([formula.show(each) for each in features], statistics)
    return statistics


def statistics_of_all(features: tuple[Formula, ...], dataset: Dataset) -> ColumnStatistics:
    """Over every row. Those of plain columns are known already."""
    if _are_columns(features):
        return dataset.readings
    return feature_statistics(features, (rows.x for rows in dataset.chunks("Scaling the features")))


def _are_columns(features: Sequence[Formula]) -> bool:
    return all(isinstance(each, Column) for each in features)


def make_basis(
    scaler: str, features: ColumnStatistics, terms: tuple[Monomial, ...], intercept: bool
) -> Basis:
    """Through the origin nothing is subtracted, since an offset would bring the intercept back."""
    zeros = np.zeros_like(features.mean)
    offset, divisor = {
        "zscore": (features.mean, features.std),
        "mean": (features.mean, features.high - features.low),
        "max": (zeros, features.magnitude),
        "none": (zeros, zeros + 1),
    }[scaler]
    mean, std = offset if intercept else zeros, np.where(divisor > 0, divisor, 1.0)
    return Basis(tuple(mean.tolist()), tuple(std.tolist()), terms, intercept)


def layers_body(features: Sequence[Formula], scaler: str, basis: Basis, layers: Sequence[Layer]) -> Layers:
    return Layers(
        features=tuple(map(formula.show, features)),
        scaler=scaler,
        mean=basis.mean,
        std=basis.std,
        terms=basis.terms,
        layers=tuple(layers),
    )


def check_rescaled(design: Floats, theta: Floats, expected: Floats, scaler: str) -> None:
    """Refuse a scaler whose theta cancels so badly that it no longer holds the fit."""
    with np.errstate(all="ignore"):
        drift = np.abs(design @ theta.T - expected).max(axis=0)
    if not (drift <= 1e-6 * np.ptp(expected, axis=0) + 1e-12 * np.abs(expected).max(axis=0)).all():
        raise McugenError(
            f"With --scaler {scaler}, float64 has too few digits to hold this fit: the inputs are far from "
            "zero for their spread. Use --scaler zscore, which gives the same model, or a lower --degree."
        )
