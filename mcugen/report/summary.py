"""A training run in words and figures: the parts that the terminal and the report share, and the JSON."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from mcugen.model import Body, Layers, Model, Output, Trees
from mcugen.model.equations import broken, coefficients, equations, score_names
from mcugen.model.metrics import alarms, held_out_in
from mcugen.model.score import Score
from mcugen.report import units
from mcugen.support.arrays import Integers
from mcugen.support.decimals import roughly
from mcugen.support.terminal import TextTable, aligned, listing
from mcugen.training.estimators.descent import AGREEMENT, DescentRun
from mcugen.training.result import Training, Trial

_WIDTH = 100
_MOST_CLASSES = 16
_MOST_UNITS = 5
_PERCENT = ".1%"
_SCORES = ("rmse", "r2", "worst", "cv_rmse", "cv_worst", "relative_rmse", "baseline_rmse")
_ENDINGS = {
    "converged": f"converged to within {AGREEMENT:g} of the exact coefficients",
    "epsilon": "stopped by --epsilon, short of the optimum",
    "iterations": "out of iterations, short of the optimum",
    "diverged": "diverged: alpha is too large",
}


def headline(training: Training) -> str:
    model, options = training.model, training.options
    if model.is_formula:
        return f"Formula for {listing(model.output_names)}"
    sizes = "-".join(map(str, model.network.sizes)) if model.network else ""
    outline = model.body.outline if isinstance(model.body, Trees) else ""
    method = "gradient descent" if training.descent else "lasso" if options.l1 else "exact least squares"
    if model.anomaly:
        count = len(model.anomaly.centres)
        return (
            f"Anomaly score, from {count} healthy state{'s' * (count > 1)} in {model.rows:,} {model.rows_are}"
        )
    kind = {
        "linear": f"Linear model ({method}{', ridge' if options.l2 else ''})",
        "logistic": "Logistic regression" + " (gradient descent)" * bool(training.descent),
        "svm": "Linear SVM",
        "curve": "Curve",
        "ellipsoid": "Ellipsoid calibration",
        "mlp": f"ReLU network ({sizes})",
        "tree": f"Decision tree ({outline})",
        "forest": f"Random forest ({outline})",
        "boost": f"Boosted trees ({outline})",
    }[model.kind]
    dropped = f" ({training.dropped:,} dropped for a missing value)" if training.dropped else ""
    return f"{kind} of {listing(model.output_names)} on {model.rows:,} {model.rows_are}{dropped}"


def remarks(training: Training) -> list[str]:
    model = training.model
    features = [f"Features: {listing(model.input_names, 40)}"] if model.stream else []
    lines = [
        f"Inputs: {listing(model.reading_names, 40)}",
        *features,
        *training.notes,
        *units.remark(training),
    ]
    if training.options.l1 and (body := model.linear):
        unused = ~np.array(body.layers[0].theta)[:, 1:].any(axis=0)
        names = listing(body.term_name(body.terms[j]) for j in np.flatnonzero(unused))
        lines.append(
            f"The lasso dropped {unused.sum()} of {len(body.terms)} terms{': ' if names else ''}{names}."
        )
    return lines


def figure(value: float | None, style: str = ".6g") -> str:
    return "-" if value is None else format(value, style)


def scores(training: Training) -> TextTable:
    return model_scores(training.model, training)


def model_scores(model: Model, run: Training | None = None) -> TextTable:
    """The scores on unseen rows come first. A model file has all but the test's R² and the exact solver's.

    A file does not say that its rows trained it: an import's need only span the inputs.
    """
    if model.is_formula:
        return []
    if model.anomaly:
        return [["", "score"], *([f"Alarms {where}", figure(share, ".2%")] for where, share in alarms(model))]
    on_test = f"on {model.test_rows:,} test rows"
    on_own = "on the training rows" if run else f"on the model's own {model.rows:,} rows"
    how = held_out_in(model)
    if classes := model.classes:
        tested = [
            (f"Accuracy {on_test}", classes.test_accuracy),
            (f"Always guessing the commonest class, {on_test}", classes.test_baseline_accuracy),
        ]
        rows = [
            *(tested if model.test_rows else ()),
            (f"Cross-validated accuracy{how}", classes.cv_accuracy),
            ("Cross-validated balanced accuracy, the mean recall", classes.cv_balanced_accuracy),
            ("Always guessing the commonest class", classes.baseline_accuracy),
            (f"Accuracy {on_own}", classes.accuracy),
        ]
        return _known(
            [["", model.outputs[0].name], *([label, figure(value, ".2%")] for label, value in rows)]
        )

    def row(label: str, outputs: Sequence[Output], key: str) -> list[str]:
        return [label, *(figure(getattr(each, key)) for each in outputs)]

    own = [("RMSE", "rmse"), ("Worst error", "worst"), ("R²", "r2")]
    table = [["", *(output.name for output in model.outputs)]]
    if model.test_rows:
        table += [row(f"{label} {on_test}", model.outputs, f"test_{key}") for label, key in own[:2]]
        table += [[f"R² {on_test}", *map(figure, run.test_r2)]] if run else []
        table.append(row(f"RMSE of always guessing the mean, {on_test}", model.outputs, "test_baseline_rmse"))
    validated = model.outputs
    if run and run.descent and run.descent.best.ending != "converged":
        how, validated = " of the exact solver", run.exact
    table.append(row(f"Cross-validated RMSE{how}", validated, "cv_rmse"))
    table.append(row("Cross-validated worst error", validated, "cv_worst"))
    shares = (figure(each.relative_rmse, ".2%") for each in validated)
    table.append(["Cross-validated RMS error, as a share of the value", *shares])
    table.append(row("RMSE of always guessing the mean", model.outputs, "baseline_rmse"))
    table += [row(f"{label} {on_own}", model.outputs, key) for label, key in own]
    if run and run.descent:
        table.append(row("RMSE of the exact solver", run.exact, "rmse"))
    return _known(table)


def _known(table: TextTable) -> TextTable:
    """Without the rows that have no figure, or the heading if none has."""
    rows = [row for row in table[1:] if set(row[1:]) != {figure(None)}]
    return [table[0], *rows] if rows else []


def descent_table(training: Training) -> TextTable:
    if not (descent := training.descent):
        return []

    def row(run: DescentRun) -> list[str]:
        kept = " (kept)" if run is descent.best and len(descent.runs) > 1 else ""
        cost = "-" if run.ending == "diverged" else figure(run.costs[-1])
        return [f"{roughly(run.alpha, 4)}{kept}: {_ENDINGS[run.ending]}", f"{run.iterations:,}", cost]

    return [["alpha", "iterations", "final cost J"], *map(row, descent.runs)]


def trials_table(training: Training) -> TextTable:
    """The candidates of `--model auto`."""
    if not (trials := training.trials):
        return []
    model = training.model
    accuracy = "balanced accuracy" if model.classes and model.classes.cv_balanced_accuracy else "accuracy"
    errors = [accuracy] if model.classes else ["RMSE"] if len(model.outputs) == 1 else model.output_names
    measured = next((each for each in trials if each.flash is not None), None)

    def row(trial: Trial) -> list[str]:
        scores = [
            figure(each, ".2%" if model.classes else ".5g") for each in trial.scores or [None] * len(errors)
        ]
        costs = [figure(trial.flash, ","), figure(trial.time, ",")] if measured else []
        return [
            trial.options + ", compact" * trial.compact,
            *scores,
            *costs,
            "kept" if trial.kept else trial.dropped or (f"lost {trial.lost}" if trial.lost else ""),
        ]

    costs = ["flash", f"{measured.unit} at worst"] if measured else []
    return [["Candidates, cross-validated", *errors, *costs, ""], *map(row, trials)]


def confusions(training: Training) -> dict[str, Integers]:
    """Each confusion matrix, by its title."""
    test = training.test
    found = {"test rows": test.confusion if test else None, "cross-validated": training.confusion}
    return {f"Confusion matrix, {on}": counts for on, counts in found.items() if counts is not None}


def _recalls(confusion: Integers) -> list[float | None]:
    return [
        right / rows if rows else None
        for right, rows in zip(confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), strict=True)
    ]


def _recall_line(training: Training) -> str:
    """For a summary that has no confusion matrix, where accuracy alone could hide a rare class."""
    classes = training.model.classes
    if not classes or classes.cv_balanced_accuracy is None or training.confusion is None:
        return ""
    recalls = zip(classes.labels, _recalls(training.confusion), strict=True)
    return (
        f"Recall, cross-validated: {listing(f'{label} {figure(each, _PERCENT)}' for label, each in recalls)}."
    )


def _confusion_text(title: str, labels: Sequence[str], counts: Integers) -> str:
    if len(labels) > _MOST_CLASSES:
        return f"{title}: see --report."
    recalls = (figure(each, _PERCENT) for each in _recalls(counts))
    rows = (
        [label, *map(str, row), recall] for label, row, recall in zip(labels, counts, recalls, strict=True)
    )
    heading = ["actual \\ predicted", *labels, "recall"]
    return f"{title}:\n{aligned([heading, *rows])}"


def theta_table(model: Model) -> TextTable:
    """Theta of a linear model, beside the mean and the std of each feature that it weighs."""
    if not (body := model.linear):
        return []
    names = score_names(model)
    rows = [["", *(f"theta of {name}" if len(names) > 1 else "theta" for name in names), "mean", "std"]]
    for term, thetas in zip(((), *body.terms), zip(*body.layers[0].theta, strict=True), strict=True):
        scaling = (body.mean[term[0]], body.std[term[0]]) if len(term) == 1 else (None, None)
        rows.append(
            [body.term_name(term) or "intercept", *(figure(each, ".7g") for each in (*thetas, *scaling))]
        )
    return rows


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def summary(training: Training, brief: bool = False, theta: bool = False) -> str:
    """Plain text for people. `brief` leaves the tables out, for build to print its own."""
    opening = [headline(training), *map(_wrapped, remarks(training))]
    if training.chosen:
        opening.append(f"Chosen by cross-validation: {training.chosen}")
    labels = training.model.classes.labels if training.model.classes else ()
    by_unit = [f"{title}:\n{aligned(rows)}" for title, rows in units.tables(training, _MOST_UNITS).items()]
    parts = [
        "\n".join(opening),
        "\n".join(map(broken, equations(training.model)[:_MOST_CLASSES])),
        aligned(theta_table(training.model)) if theta else "",
        aligned(descent_table(training)),
        aligned(scores(training)),
        *(_confusion_text(title, labels, counts) for title, counts in confusions(training).items()),
        *by_unit,
        "\n".join(f"Warning: {finding}" for finding in training.findings),
    ]
    if brief:
        parts = [*parts[:2], _recall_line(training), *by_unit, parts[-1]]
    return "\n\n".join(filter(None, [aligned(trials_table(training)), *parts]))


def as_json(training: Training) -> dict[str, Any]:
    model = training.model
    result: dict[str, Any] = {
        "model": model.kind,
        "rows": model.rows,
        "dropped": training.dropped,
        "bad_rows": model.bad_rows,
        "validation": model.validation,
        "inputs": model.reading_names,
        **_body_json(model.body),
        **_time_json(model),
        **units.as_json(training),
        "outputs": _outputs_json(model),
        "notes": list(training.notes),
        "warnings": list(training.findings),
    }
    if training.chosen:
        result["chosen"] = training.chosen
    if training.trials:
        result["candidates"] = list(map(asdict, training.trials))
    if descent := training.descent:
        result |= {"costs": descent.best.costs.tolist(), **_run_json(descent.best)}
        result["runs"] = list(map(_run_json, descent.runs))
        for output, exact in zip(result["outputs"], training.exact, strict=False):
            output["exact_rmse"] = exact.rmse
    if model.classes:
        described = msgspec.structs.asdict(model.classes)
        result["classes"] = list(model.classes.labels)
        if training.confusion is not None:
            result |= {"confusion": training.confusion.tolist(), "recall": _recalls(training.confusion)}
        result |= {key: value for key, value in described.items() if key.endswith("accuracy")}
    if training.test:
        result["test"] = _test_json(training, training.test)
    return result


def _time_json(model: Model) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if stream := model.stream:
        statistics = dict.fromkeys(each.statistic for each in stream.features if stream.window)
        shape = {"window": stream.window, "hop": stream.hop, "length": stream.length}
        found["stream"] = shape | {"features": stream.names, "statistics": list(statistics)}
    if model.anomaly:
        found["anomaly"] = msgspec.to_builtins(model.anomaly)
    return found


def _outputs_json(model: Model) -> list[dict[str, Any]]:
    """One for each target, or for each of a classifier's scores."""
    equations: list[dict[str, Any]] = [{"theta": None, "intercept": None, "coefficients": None}]
    if body := model.linear:
        equations = [
            {"theta": list(theta), "intercept": row[0], "coefficients": row[1:]}
            for theta, row in zip(body.layers[0].theta, coefficients(body).tolist(), strict=True)
        ]
    return [
        {"name": name, **equations[j % len(equations)]}
        | ({} if model.classes or not model.outputs[j].form else {"form": model.outputs[j].form})
        | {key: getattr(model.outputs[0 if model.classes else j], key) for key in _SCORES}
        for j, name in enumerate(score_names(model) if model.classes else model.output_names)
    ]


def _test_json(training: Training, test: Score) -> dict[str, Any]:
    if test.confusion is not None:
        return {"rows": test.rows, "accuracy": test.accuracy, "confusion": test.confusion.tolist()}
    figures = zip(training.model.output_names, test.figures, training.test_r2, test.worst_errors, strict=True)
    outputs = [dict(zip(("name", "rmse", "r2", "worst"), each, strict=True)) for each in figures]
    return {"rows": test.rows, "outputs": outputs}


def _body_json(body: Body) -> dict[str, Any]:
    if isinstance(body, Trees):
        return {"trees": len(body.trees), "depth": body.depth, "leaves": body.leaf_count}
    if not isinstance(body, Layers):
        return {}
    return {
        "features": list(body.features),
        "terms": [body.term_name(term) for term in body.terms],
        "scaler": body.scaler,
        "mean": list(body.mean),
        "std": list(body.std),
    }


def _run_json(run: DescentRun) -> dict[str, Any]:
    return {"alpha": run.alpha, "iterations": run.iterations, "ending": run.ending}
