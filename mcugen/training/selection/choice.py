"""From the options to their candidates: one estimator where they spell it out, and many for an `auto`."""

import math

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.support.progress import progress
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.roles import searches_shapes
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.estimators.terms import powers_of
from mcugen.training.folds import Folds
from mcugen.training.options import TREE_MODELS, TrainOptions
from mcugen.training.selection.curves import best_curve, require_curve
from mcugen.training.selection.selector import Candidate, Selector
from mcugen.training.selection.shapes import ShapeSearch


def choose(dataset: Dataset, folds: Folds, options: TrainOptions, rival: float = math.inf) -> Candidate:
    """For any one kind of model. `models.py` chooses among the kinds."""
    selector = Selector(folds, options.relative, options.balanced, rival)
    with progress("Cross-validating"):
        if options.model == "curve":
            require_curve(dataset, options.exact)
            return best_curve(dataset, folds, dataset.roles.transform, options.relative, options.exact)
        if options.model in TREE_MODELS:
            from mcugen.training.estimators.trees import ensembles

            return selector.choose(ensembles(dataset, options))
        polynomial = polynomial_of(dataset, options)
        if options.model != "linear":
            from mcugen.training.estimators.learners import Learner
            from mcugen.training.estimators.logistic import LogisticDescent

            learner = LogisticDescent if options.descends else Learner
            return selector.cross_validate(learner.of(dataset, polynomial.terms, options))
        limits.check((len(polynomial.terms) + 1) * len(dataset.roles.targets), limits.WEIGHTS, "weights")
        if not is_a_search(dataset, options):
            return selector.cross_validate(polynomial)
        search = ShapeSearch(dataset, selector, polynomial)
        if searches_shapes(dataset.table, options):
            search.shapes()
            search.curve()
        else:
            search.degrees()
            if (
                not selector.winner.sound
            ):  # it asks for a polynomial, but not one that is wrong between the rows
                search.curve()
        return selector.winner


def is_a_search(dataset: Dataset, options: TrainOptions) -> bool:
    """Whether the options say `--features auto` or `--degree auto`. Refuses what they do not go with."""
    searching = searches_shapes(dataset.table, options) or options.degree == "auto"
    if searching and options.model != "linear":
        raise McugenError(f"--features auto and --degree auto are for --model linear, not {options.model}.")
    if searching and (options.unit or isinstance(options.degree, tuple)):
        raise McugenError(
            "auto looks for one shape and one degree for all the rows, so it goes neither with --unit "
            "nor with a power for each feature. Try it on one unit's rows, and paste what it chooses."
        )
    return searching


def polynomial_of(dataset: Dataset, options: TrainOptions) -> LeastSquares:
    """As the options spell it out."""
    roles = dataset.roles
    powers = powers_of(dataset.table, roles.features, options.degree)
    return LeastSquares(
        features=roles.features,
        transform=roles.transform,
        relative=options.relative,
        powers=powers,
        options=options,
    )
