"""Linear models: a polynomial in some features, by least squares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcugen.model import Layers, formula
from mcugen.model.basis import Basis, rescale
from mcugen.model.formula import Call, Column, Formula
from mcugen.model.layers import layer
from mcugen.model.polynomial import Monomial
from mcugen.support.arrays import Flags, Floats
from mcugen.support.progress import progress
from mcugen.support.terminal import listing, quoted
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.dataset.transform import Transform
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.estimators.descent import SquaredError, descend
from mcugen.training.estimators.least_squares import (
    Factor,
    Solution,
    factorise,
    lasso,
    refine,
    solve,
    without,
)
from mcugen.training.estimators.scaling import (
    check_rescaled,
    feature_statistics,
    feature_values,
    layers_body,
    make_basis,
    statistics_of_all,
)
from mcugen.training.estimators.terms import Powers, terms_of
from mcugen.training.folds import Splitting
from mcugen.training.options import TrainOptions


@dataclass(frozen=True, kw_only=True)
class LeastSquares(Estimator):
    kind: str = "linear"
    powers: Powers = 1
    options: TrainOptions  # for the scaler, the intercept, the penalties and the solver

    @cached_property
    def terms(self) -> tuple[Monomial, ...]:
        return terms_of(len(self.features), self.powers)

    @property
    def degree(self) -> int:
        return len(self.terms[-1])

    @property
    def size(self) -> tuple[float, ...]:
        """The lowest degree, then the fewest functions. A target transform counts as one of each."""
        functions = sum(map(_functions_in, self.features)) + bool(self.transform)
        return self.degree + bool(self.transform), functions, len(self.terms), self.relative

    @property
    def arguments(self) -> str:
        shown, degree = list(map(formula.show, self.features)), str(self.powers)
        if isinstance(self.powers, tuple):
            degree = quoted(",".join(f"{name}={n}" for name, n in zip(shown, self.powers, strict=True)))
        return f"{self._target_arguments()}--features {quoted(','.join(shown))} --degree {degree}"

    def straightened(self) -> "LeastSquares":
        """A straight line in the same columns, from which a search of shapes starts."""
        options = TrainOptions.read({**self.options.given(), "degree": None})
        columns = tuple(map(Column, self.inputs))
        return replace(self, features=columns, transform=Transform(), powers=1, options=options)

    def fit(self, rows: Rows) -> "LeastSquaresFit":
        statistics = feature_statistics(self.features, [rows.x])
        basis = make_basis(self._working_scaler, statistics, self.terms, not self.options.no_intercept)
        solution, whiteners = self._solve(self._factorise([rows], basis))
        body = layers_body(self.features, self._working_scaler, basis, [layer(solution.theta.T)])
        return LeastSquaresFit(
            estimator=self, rows=rows, body=body, coefficients=solution.rank, basis=basis, whiteners=whiteners
        )

    def fit_all(self, dataset: Dataset, on_sample: Fit) -> Fit:
        """Streams the rows, and gives theta for the scaler and by the solver that the options name."""
        options, statistics = self.options, statistics_of_all(self.features, dataset)
        basis, chosen = (
            make_basis(scaler, statistics, self.terms, not options.no_intercept)
            for scaler in (self._working_scaler, options.scaler)
        )
        factor = self._factorise(dataset.chunks("Fitting", len(self.terms)), basis)
        with progress("Solving"):
            solution, _ = self._solve(factor)
            features = feature_values(self.features, dataset.sample.x)
            if self._penalised or self.relative or dataset.is_sampled:
                theta = rescale(solution.theta.T, basis, chosen)
            else:
                y = self.transform.forward(dataset.sample.y)
                theta = rescale(refine(solution, basis, features, y), basis, chosen)
        if basis != chosen:
            few = features[:: len(features) // 500 + 1]
            check_rescaled(chosen.design(few), theta, basis.design(few) @ solution.theta, options.scaler)
        body = layers_body(self.features, options.scaler, chosen, [layer(theta)])
        plain = solve(factor) if self._penalised else solution
        warnings = tuple(self._collinear(body, plain, dataset.count))
        if not options.descends:
            return Fit(self, dataset.sample, body, solution.rank, warnings=warnings)
        if basis != chosen:
            factor = self._factorise(dataset.chunks("Fitting", len(self.terms)), chosen)
        descent = descend(SquaredError(factor.with_ridge(options.l2), body, solution.rank), body, options)
        body = layers_body(self.features, options.scaler, chosen, [layer(descent.best.theta.T)])
        return Fit(self, dataset.sample, body, solution.rank, warnings=warnings, descent=descent)

    @property
    def _penalised(self) -> bool:
        return bool(self.options.l1 or self.options.l2)

    @property
    def _working_scaler(self) -> str:
        """A penalty is on theta, so it needs the chosen scaler. Otherwise z-scores keep the most digits."""
        return self.options.scaler if self._penalised else "zscore"

    def system(self, rows: Rows, basis: Basis) -> Floats:
        """The design matrix, and the targets beside it. Each row is multiplied by its weight."""
        matrix = basis.design(feature_values(self.features, rows.x), spare=rows.y.shape[1])
        matrix[:, 1 + len(self.terms) :] = self.transform.forward(rows.y)
        weights = self.weights(rows)
        return matrix if weights is None else matrix * weights[:, None]

    def _factorise(self, chunks: Iterable[Rows], basis: Basis) -> Factor:
        return factorise((self.system(rows, basis) for rows in chunks), basis)

    def _solve(self, factor: Factor) -> tuple[Solution, list[Floats]]:
        """Also one whitener for all the targets, or under the lasso one for each."""
        ridge = factor.with_ridge(self.options.l2)
        solution = solve(ridge)
        if not self.options.l1:
            return solution, [solution.whitener]
        # Holding rows out seldom changes which terms the lasso keeps, and on those it moves as least
        # squares does.
        theta = lasso(ridge, self.options.l1)
        whiteners = [solve(ridge, column[1:] != 0).whitener for column in theta.T]
        return Solution(theta, whiteners[0], solution.tied, solution.nearly_tied), whiteners

    def _collinear(self, body: Layers, solution: Solution, rows: int) -> Iterator[str]:
        def named(flags: Flags) -> str:
            return listing(body.term_name(body.terms[j]) for j in np.flatnonzero(flags))

        least = "" if self._penalised else " Of the fits that are equally good, this is the minimum-norm one."
        if rows <= len(body.terms):
            yield (
                f"There are fewer rows ({rows:,}) than coefficients ({len(body.terms) + 1:,}).{least} "
                "Collect more rows, or use fewer inputs or a lower --degree."
            )
        elif solution.tied.any():
            yield (
                f"These terms are collinear, so that one follows from the others: {named(solution.tied)}."
                f"{least} "
                + ("Leave one out with --ignore." if self.degree == 1 else "A lower --degree may do.")
            )
        elif solution.nearly_tied.any() and self.degree == 1 and not self._penalised:
            yield (
                f"These terms are nearly collinear: {named(solution.nearly_tied)}. Their coefficients may be "
                "large and cancel, which magnifies noise. Leave one out with --ignore, or add some --l2."
            )


@dataclass(frozen=True, kw_only=True)
class LeastSquaresFit(Fit):
    """It gives the scores of fitting again without each fold, in closed form. The scaler stays as it is."""

    estimator: LeastSquares
    body: Layers
    basis: Basis
    whiteners: list[Floats]

    def predict(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.estimator.transform.back(self._design(x) @ self._theta)

    def held_out(self, splitting: Splitting) -> Iterator[tuple[Flags, Floats]]:
        design, residuals = self._design(self.rows.x), self._weighted[1]
        values = np.empty_like(self.rows.y)
        for k, whitener in enumerate(self.whiteners):
            targets = slice(None) if len(self.whiteners) == 1 else slice(k, k + 1)
            whitened = self._weighted[0] @ whitener
            for held in splitting:
                theta = without(whitened[held], residuals[held, targets], self._theta[:, targets], whitener)
                values[held, targets] = design[held] @ theta
        with np.errstate(all="ignore"):
            answers = self.estimator.transform.back(values)
        yield np.ones(len(answers), np.bool_), answers

    def variance_ratio(self, x: Floats) -> float:
        """An answer's variance is the noise's times its leverage, which a gap in the rows lets grow."""
        design = self._design(x)
        if self.estimator.relative:
            with np.errstate(all="ignore"):
                design = design * self.estimator.transform.relative_weights(self.predict(x))[:, None]
        leverage = ((design @ self.whiteners[0]) ** 2).sum(axis=1)
        return float(np.nan_to_num(leverage, posinf=0).mean())

    @cached_property
    def _theta(self) -> Floats:
        return np.array(self.body.layers[0].theta).T

    @cached_property
    def _weighted(self) -> tuple[Floats, Floats]:
        """The design matrix and the residuals, as the fit weighs them."""
        design, y = np.hsplit(self.estimator.system(self.rows, self.basis), [len(self._theta)])
        return design, y - design @ self._theta

    def _design(self, x: Floats) -> Floats:
        return self.basis.design(feature_values(self.estimator.features, x))


def _functions_in(feature: Formula) -> int:
    """A function of a quotient, such as a divider's, counts twice."""
    if isinstance(feature, Column):
        return 0
    return 1 + (_functions_in(feature.argument) if isinstance(feature, Call) else 0)
