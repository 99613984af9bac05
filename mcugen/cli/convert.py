"""mcugen import"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mcugen.api.convert import OPTIONS, file_conversion
from mcugen.cli.common import FILE, GroupedCommand, json_option, options_of, print_json
from mcugen.importers.conversion import Conversion
from mcugen.importers.formats import conversion_lines
from mcugen.model import Model, Trees
from mcugen.model.file import require_replaceable
from mcugen.support import files
from mcugen.support.decimals import roughly

_PICKLES = f"""A pickle or joblib file is never opened. If you trust one, convert it where it was made:

\b
{conversion_lines(Path("model.pkl"))}
"""


@click.command("import", cls=GroupedCommand, epilog=_PICKLES)
@click.argument("file", type=FILE)
@click.option(
    "--data",
    metavar="DATA",
    required=True,
    multiple=True,
    help="Readings that give the inputs' ranges: at best, the training data. Repeatable.",
)
@click.option("-o", "out", metavar="MODEL.json", required=True, type=FILE, help="The model file to write.")
@options_of(*OPTIONS)
@json_option
def command(file: Path, data: tuple[str, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Convert a model that another library trained.

    FILE is scikit-learn's skops file, XGBoost's JSON, LightGBM's text, or a dense network in an ONNX or
    .tflite file. The result is checked against the library's own answers on DATA.
    """
    files.keep_apart([file, *data, options["test"], options["join"]], [out])
    files.keep_kind(out, ".json")
    require_replaceable(out)
    result = file_conversion(file, list(data), options)
    result.model.save(out)
    if as_json:
        print_json(_facts(result))
    else:
        click.echo("\n".join([*_summary(result), f"Wrote {out}"]))


def _facts(result: Conversion) -> dict[str, object]:
    model = result.model
    return {
        "steps": result.steps,
        "rows": model.rows,
        "dropped": result.dropped,
        "inputs": model.input_names,
        "mean": getattr(model.body, "mean", None),
        "std": getattr(model.body, "std", None),
        "outputs": [
            {"name": each.name, "rmse": each.rmse, "test_rmse": each.test_rmse} for each in model.outputs
        ],
        "classes": model.classes.labels if model.classes else None,
        "accuracy": model.classes.accuracy if model.classes else None,
        "test_accuracy": model.classes.test_accuracy if model.classes else None,
        "difference": result.difference,
        "notes": result.notes,
        "warnings": result.findings,
    }


def _summary(result: Conversion) -> list[str]:
    model = result.model
    dropped = f" ({result.dropped:,} more dropped for a missing input)" if result.dropped else ""
    lines = [f"Imported {' -> '.join(result.steps)}", *result.notes, f"Rows: {model.rows:,}{dropped}"]
    if isinstance(body := model.body, Trees):
        lines.append(f"Trees: {len(body.trees):,}, with {body.leaf_count:,} leaves, {body.depth} deep")
    elif network := model.network:
        lines.append(f"Layers: {'-'.join(map(str, network.sizes))}")
    lines += [f"Input {each.name}: {each.min:.7g} to {each.max:.7g}" for each in model.inputs]
    if model.classes:
        without = "" if model.classes.probability else " (no probabilities)"
        lines.append(f"Classes: {', '.join(model.classes.labels)}{without}")
    else:
        lines += [f"Output {each.name}: {each.min:.7g} to {each.max:.7g}" for each in model.outputs]
    lines += _errors(model)
    lines += [f"Warning: {finding}" for finding in result.findings]
    if result.difference is None:
        return [*lines, f"Not compared with {result.library}'s own answers, since {result.unchecked}."]
    return [
        *lines,
        f"Largest difference from {result.library}'s own answers: {roughly(result.difference, 2)}",
    ]


def _errors(model: Model) -> Iterator[str]:
    """Those on the test rows come first."""
    tested = f"on {model.test_rows:,} test rows"
    if classes := model.classes:
        for where, right, guessed in (
            (tested, classes.test_accuracy, classes.test_baseline_accuracy),
            ("on this data", classes.accuracy, classes.baseline_accuracy),
        ):
            if right is not None:
                yield f"Accuracy {where}: {right:.2%}; guessing: {guessed:.2%}"
    for each in model.outputs:
        for where, rmse, worst, guessed in (
            (tested, each.test_rmse, each.test_worst, each.test_baseline_rmse),
            ("on this data", each.rmse, each.worst, each.baseline_rmse),
        ):
            if rmse is not None and worst is not None and guessed is not None:
                errors = f"{roughly(rmse, 4)}, worst {roughly(worst, 4)}; guessing: {roughly(guessed, 4)}"
                yield f"RMSE of {each.name} {where}: {errors}"
