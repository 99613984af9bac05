"""One training run: table -> Dataset -> Folds -> Estimators -> their Scores -> the selector -> Model."""

from dataclasses import replace

import msgspec
import numpy as np

from mcugen.data import Table
from mcugen.data.statistics import widening_for
from mcugen.data.streamed import FeatureTable
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.training import holdout
from mcugen.training.advice import better_options, warnings_about
from mcugen.training.bad_rows import BadRow
from mcugen.training.bad_rows.screening import listed, screened
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.false_readings import require_readings
from mcugen.training.dataset.roles import assign_roles
from mcugen.training.dataset.suspects import suspect_inputs
from mcugen.training.estimators.terms import powers_of, terms_of
from mcugen.training.options import TrainOptions
from mcugen.training.result import Training, trained
from mcugen.training.selection.choice import choose, is_a_search, polynomial_of
from mcugen.training.selection.models import Weigh, best_model
from mcugen.training.stream.folds import folds_for


def fit(
    table: Table,
    options: TrainOptions,
    test: Table | None = None,
    shipped: Model | None = None,
    weigh: Weigh | None = None,
) -> Training:
    """Fit on every complete row of `table`, and score on `test` if there is one.

    A fleet keeps the layout of `shipped`. `weigh` holds the candidates of `--model auto` to the budgets.
    """
    whole = _dataset(table, options)
    dataset, bad = (whole, []) if options.model == "anomaly" else screened(whole, options)
    searching = is_a_search(dataset, options)
    if options.unit:  # each kind's modules are loaded only for it, which keeps a short run short
        from mcugen.training.fleet.pilot import fit_pilot

        training = fit_pilot(dataset, polynomial_of(dataset, options), shipped)
    elif options.model == "ellipsoid":
        from mcugen.training.estimators.ellipsoid import fit_ellipsoid

        training = fit_ellipsoid(dataset, options)
    elif options.model == "anomaly":
        from mcugen.training.estimators.anomaly import fit_anomaly

        training = fit_anomaly(dataset, options)
    else:
        training = _cross_validated(dataset, options, searching, weigh)
    training = replace(
        training,
        model=msgspec.structs.replace(
            training.model, bad_rows=len(bad), widening=widening_for(dataset.sample.x)
        ),
        bad_rows=whole.at([row.index for row in bad]) if bad else None,
        dropped=table.shown - whole.count,
        notes=(
            *table.notes,
            *dataset.roles.notes,
            *_unmatched(whole),
            *_left_out(table, bad),
            *training.notes,
        ),
        findings=(*training.findings, *_suspects(dataset, options), *_mostly_dropped(dataset)),
    )
    return training if test is None else tested(training, test)


def tested(training: Training, test: Table) -> Training:
    from mcugen.training.estimators.anomaly import with_test_alarms

    return with_test_alarms(training, test) if training.model.anomaly else holdout.scored(training, test)


def _cross_validated(
    dataset: Dataset, options: TrainOptions, searching: bool, weigh: Weigh | None
) -> Training:
    (dataset, folds), advice = folds_for(dataset), list[str]()
    if options.model == "auto":
        training = best_model(dataset, folds, options, weigh)
    else:
        winner = choose(dataset, folds, options)
        training = trained(dataset, winner, options)
        if searching:
            training = replace(training, chosen=winner.estimator.arguments)
        elif not isinstance(dataset.table, FeatureTable):  # --features auto does not go with a stream
            advice += better_options(dataset, folds, winner)
    return replace(training, findings=(*training.findings, *warnings_about(training, dataset), *advice))


def _dataset(table: Table, options: TrainOptions) -> Dataset:
    roles = assign_roles(table, options)
    terms = terms_of(len(roles.features), powers_of(table, roles.features, options.degree))
    dataset = Dataset.read(table, roles, len(terms))
    for k in np.flatnonzero(dataset.targets.constant):
        same = f"it is the same on all {dataset.count:,} rows"
        cause = "only one row is complete" if dataset.count == 1 else same
        raise McugenError(f"There is nothing to learn about {roles.targets[k]}: {cause}.")
    require_readings(dataset, options.keep)
    if options.robust if roles.classify else options.balanced:
        flag, kind = ("--robust", "numbers") if roles.classify else ("--balanced", "classes")
        raise McugenError(f"{flag} is for models that predict {kind}, which this one does not.")
    if options.relative and dataset.targets.low[0] <= 0 <= dataset.targets.high[0]:
        raise McugenError(
            f"--relative divides each error by {roles.targets[0]}, which goes from "
            f"{dataset.targets.low[0]:g} to {dataset.targets.high[0]:g} and so meets zero. "
            "Leave out --relative, or drop the rows at zero with --missing COLUMN=0."
        )
    return dataset


def _suspects(dataset: Dataset, options: TrainOptions) -> list[str]:
    """The features of one channel are bound to follow each other. An anomaly model learns just such ties."""
    is_spared = isinstance(dataset.table, FeatureTable) or options.model == "anomaly"
    return [] if is_spared else list(suspect_inputs(dataset))


def _left_out(table: Table, bad: list[BadRow]) -> list[str]:
    return (
        ["--robust left out these rows, and every error is without them:", *listed(table, bad)] if bad else []
    )


def _unmatched(dataset: Dataset) -> list[str]:
    table = dataset.table
    if dataset.count < table.rows or not table.declared:
        return []
    values = ", ".join(map(repr, table.declared))
    return [f"No cell in use matches --missing {values}. It takes one [COL=]VALUE at a time."]


def _mostly_dropped(dataset: Dataset) -> list[str]:
    rows = dataset.table.shown
    if 2 * dataset.count >= rows:
        return []
    return [f"Only {dataset.count:,} of {rows:,} rows are complete. {dataset.stream.emptiest()}"]
