"""Exact least squares, ridge and lasso, all from one small triangular factor of the rows."""

import contextlib
import decimal
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from mcugen.errors import McugenError, optional
from mcugen.model.basis import Basis
from mcugen.support.arrays import Flags, Floats

_RANK_TOLERANCE = 1e-12
_REFINED_CELLS = 20_000
_UNSEEN = 1e-10  # the other rows' share of a direction, below which they say nothing about it


@dataclass(frozen=True)
class Factor:
    """Few rows with the same least-squares cost as the data: |X theta - Y| = |x theta - y| for every theta.

    They are R of the QR factorisation of [X Y].
    """

    basis: Basis
    rows: int
    x: Floats
    y: Floats

    def with_ridge(self, l2: float | None) -> "Factor":
        """Adds l2 * |theta[1:]|^2 to the squared error, as rows that pull each coefficient to zero."""
        if not l2:
            return self
        pull = np.sqrt(l2) * np.eye(self.x.shape[1])[1:]
        y = np.vstack([self.y, np.zeros((len(pull), self.y.shape[1]))])
        return Factor(self.basis, self.rows, np.vstack([self.x, pull]), y)

    def centred(self) -> tuple[Floats, Floats]:
        """The terms and targets with the intercept eliminated: only the first row involves it."""
        first = int(self.basis.intercept)
        return self.x[first:, 1:], self.y[first:]

    def with_intercept(self, slopes: Floats, y: Floats | float) -> Floats:
        """Columns of slopes, under the intercept that takes the first row to y."""
        if not self.basis.intercept:
            return np.vstack([np.zeros(slopes.shape[1]), slopes])
        return np.vstack([(y - self.x[0, 1:] @ slopes) / self.x[0, 0], slopes])


@dataclass(frozen=True)
class Solution:
    theta: Floats  # one column per output
    whitener: Floats  # W, where W W' inverts X'X; a row's leverage is |row W|^2
    tied: Flags  # the terms that can be written as a sum of others, whose coefficients are not unique
    nearly_tied: Flags

    @property
    def rank(self) -> int:
        return int(self.whitener.shape[1])


def factorise(matrices: Iterable[Floats], basis: Basis) -> Factor:
    """Each matrix is [X Y] for some of the rows."""
    width = 1 + len(basis.terms)
    triangles: list[Floats] = []
    rows = 0
    for matrix in matrices:
        triangles.append(triangle_of(matrix, width))
        rows += len(matrix)
        if sum(map(len, triangles)) > max(3 * matrix.shape[1], 1000):
            triangles = [_triangle(np.vstack(triangles))]
    triangle = _triangle(np.vstack(triangles)) if len(triangles) > 1 else triangles[0]
    if not np.abs(triangle).max() < 1e150:
        raise McugenError(
            "The terms are too large for floating point. Use --scaler zscore or a lower --degree."
        )
    return Factor(basis, rows, triangle[:, :width], triangle[:, width:])


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def triangle_of(matrix: Floats, width: int) -> Floats:
    """R of the QR factorisation of `width` terms, and any targets beside them.

    R is also the Cholesky factor of A'A, which is quicker to find but squares the condition number.
    """
    if len(matrix) < max(2000, 4 * width):
        return _triangle(matrix)
    with np.errstate(all="ignore"):
        gram = matrix.T @ matrix
        sizes = np.sqrt(gram.diagonal())
        cosines = gram / sizes / sizes[:, None]
    # The terms' block decides theta's digits, and keeps about 12. The targets' only adds to the cost.
    if np.isfinite(cosines).all():
        least = np.linalg.eigvalsh(cosines[:width, :width])[0], np.linalg.eigvalsh(cosines)[0]
        if least[0] > 1e-4 and least[1] > 1e-9:
            return np.asarray(np.linalg.cholesky(gram).T)
    return _triangle(matrix)


def solve(factor: Factor, active: Flags | None = None) -> Solution:
    """The least-squares fit on the active terms; where many fit equally well, the one of least norm."""
    x, y = factor.centred()
    sizes = np.linalg.norm(factor.x[:, 1:], axis=0)
    used = np.linalg.norm(x, axis=0) > _RANK_TOLERANCE * sizes
    if active is not None:
        used &= active
    u, singular, vt = np.linalg.svd(x[:, used] / sizes[used], full_matrices=False)
    # Subtracting a large mean leaves the readings' own rounding behind, which must not pass for a signal.
    offset = np.abs(np.divide(factor.basis.mean, factor.basis.std))[used[: len(factor.basis.mean)]]
    noise = max(_RANK_TOLERANCE, min(1e-7, 4 * np.finfo(float).eps * offset.max(initial=0)))
    kept = singular > noise * singular.max(initial=0)
    whitener = np.zeros((len(used), kept.sum()))
    whitener[used] = vt[kept].T / singular[kept] / sizes[used, None]
    theta = factor.with_intercept(whitener @ (u[:, kept].T @ y), factor.y[0])
    whitener = factor.with_intercept(whitener, 0.0)
    if factor.basis.intercept:
        whitener = np.hstack([np.eye(len(whitener), 1) / factor.x[0, 0], whitener])
    tied, nearly_tied = np.zeros_like(used), np.zeros_like(used)
    tied[used] = (vt[kept] ** 2).sum(axis=0) < 1 - 1e-9
    nearly_tied[used] = (vt[kept & (singular < 1e-4)] ** 2).sum(axis=0) > 1e-3
    return Solution(theta, whitener, tied, nearly_tied)


def refine(solution: Solution, basis: Basis, features: Floats, y: Floats) -> list[list[Fraction]]:
    """Rows of theta to more than float64's digits, on a table that is small enough.

    Expanding a polynomial into the data's units cancels digits. Newton steps, with the gradient worked
    out to 50 digits, win them back.
    """
    theta = solution.theta
    if len(y) * theta.size > _REFINED_CELLS:
        return [list(map(Fraction, row)) for row in theta.T.tolist()]
    exact: Any = np.frompyfunc(decimal.Decimal, 1, 1)
    with decimal.localcontext(decimal.Context(prec=50)):
        scaled = (exact(features) - exact(np.array(basis.mean))) / exact(np.array(basis.std))
        products = [scaled[:, term].prod(axis=1) for term in basis.terms]
        design = np.column_stack([exact(np.full(len(y), float(basis.intercept))), *products])
        fine, y = exact(theta), exact(y)
        for _ in range(2):
            gradient = (design.T @ (design @ fine - y)).astype(float)
            fine -= exact(solution.whitener @ (solution.whitener.T @ gradient))
    return [list(map(Fraction, row)) for row in fine.T]


def lasso(factor: Factor, l1: float) -> Floats:
    """Minimises J + l1 * |theta[1:]|_1. One column of theta per output, with exact zeros."""
    linear_model = optional("sklearn.linear_model", "sklearn", "--l1")
    from sklearn.exceptions import ConvergenceWarning

    x, y = factor.centred()
    sweeps = int(np.clip(2e9 / x.size, 1000, 1_000_000))
    # scikit-learn divides the squared error by the number of rows that it is given.
    estimator = linear_model.Lasso(l1 * factor.rows / len(x), fit_intercept=False, tol=1e-10, max_iter=sweeps)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(x, y)
    if (np.atleast_1d(estimator.dual_gap_) * len(x) > 1e-4 * (y**2).sum(axis=0)).any():
        raise McugenError(
            "The lasso did not converge. Use --scaler zscore, a larger --l1 or a lower --degree."
        )
    return factor.with_intercept(estimator.coef_.reshape(y.shape[1], -1).T + 0.0, factor.y[0])


def without(whitened: Floats, residuals: Floats, theta: Floats, whitener: Floats) -> Floats:
    """Theta of the same fit without some rows, given those rows of Z = X W and of the residuals r.

    The columns of all of Z are orthonormal, so taking the rows out moves theta by -W (I - Z'Z)^-1 Z' r.
    """
    identity = np.eye(whitened.shape[1])
    others, pull = identity - whitened.T @ whitened, whitened.T @ residuals
    with contextlib.suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(others - _UNSEEN * identity)  # fails unless the other rows fix every direction
        return np.asarray(theta - whitener @ np.linalg.solve(others, pull))
    shares, directions = np.linalg.eigh(others)
    seen = directions[:, shares > _UNSEEN]
    moved: Floats = theta - whitener @ (seen @ (seen.T @ pull / shares[shares > _UNSEEN, None]))
    # Where only these rows fixed a coefficient, the other rows' fit is the one of least norm.
    if (free := whitener @ directions[:, shares <= _UNSEEN]).size:
        moved -= free @ np.linalg.lstsq(free[1:], moved[1:], rcond=None)[0]
    return moved
