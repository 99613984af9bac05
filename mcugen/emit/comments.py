"""What a header says of itself: its opening comment, and the options that made it."""

import json
import re
from collections.abc import Iterator

from mcugen.ir.operations import ScaledLookup
from mcugen.model import Model, Piecewise, Trees
from mcugen.model.equations import broken, equations, score_names
from mcugen.model.metrics import alarms, held_out_errors
from mcugen.spec.contract import clamped_data
from mcugen.spec.design import Design, FixedDesign
from mcugen.spec.fields import IntegerField
from mcugen.spec.options import ExportOptions
from mcugen.support import ctext
from mcugen.support.decimals import roughly
from mcugen.support.terminal import aligned


def options_line(options: ExportOptions) -> str:
    """JSON in ASCII, with every character that could disturb a comment written as an escape."""
    plain = json.dumps(options.given())
    return "Options: " + plain.replace("*", r"\u002a").replace("?", r"\u003f")


def options_in(header: str) -> ExportOptions:
    """The inverse of options_line."""
    found = re.search(r"^ \* Options: (\{.*\})$", header, re.MULTILINE)
    return ExportOptions.read(json.loads(found[1]) if found else {})


def tuning(options: ExportOptions) -> list[str]:
    """Which core each name was taken for."""
    return ["", *(f"Tuned for {part}." for part in options.parts)] if options.mcu else []


def against_data(model: Model, k: int) -> list[str]:
    """The errors that matter most, and that always stand before the rounding bound."""

    def score(value: float, worst: float | None = None) -> str:
        if model.classes:
            return f"{value:.1%} right"
        return f"RMSE {roughly(value, 4)}" + ("" if worst is None else f", worst {roughly(worst, 4)}")

    lines = [
        f"{score(each.score, each.worst)}, {each.where}"
        + ("" if each.guessing is None else f"; guessing: {score(each.guessing)}")
        for each in held_out_errors(model, k)
    ]
    output = model.outputs[k]
    if model.anomaly:
        return [f"alarms {share:.1%} of the time, {where}" for where, share in alarms(model)]
    if model.is_formula:
        return ["none, as the formula is the reference"]
    bad = f"; --robust left out {model.bad_rows:,} more" if model.bad_rows else ""
    if (fitted := model.classes.accuracy if model.classes else output.rmse) is not None:
        lines.append(
            f"{score(fitted, output.worst)}, on the model's own {model.rows:,} {model.rows_are}{bad}"
        )
    return lines or ["not known"]


def errors(design: Design) -> list[str]:
    """The two errors of each output, in lines."""
    model, contract, lines = design.model, design.contract, list[str]()
    for k, output in enumerate(model.outputs):
        lines += ["", f"Errors of {output.name}"]
        for label, said in (
            ("Against the data:", against_data(model, k)),
            ("From rounding:", _rounding(design, k)),
        ):
            lines += [f"  {'' if n else label:19}{line}" for n, line in enumerate(said)]
        if way := contract.monotone.get(output.name):
            lines.append(
                f"  It never {'falls' if way > 0 else 'rises'} as {model.inputs[0].name} rises, proven."
            )
        if clamp := contract.clamps.get(output.name):
            lines.append(f"  It saturates at {ctext.figure(clamp[0])} and {ctext.figure(clamp[1])}.")
    if design.calibration:
        lines += ["", *(f"A trim can move {each}." for each in design.calibration.reach(model))]
    if probabilities := contract.functions.get("probabilities"):
        lines.append(f"  Probabilities:     each within {probabilities[0]:g} of the model's")
    return lines + (["", warning] if (warning := clamped_data(contract, model)) else [])


def _rounding(design: Design, k: int) -> Iterator[str]:
    bound, tolerance = design.bounds[k], design.tolerances[k]
    if design.model.classes:
        yield f"the model's class wherever its two best scores differ by more than {bound:g}"
    else:
        yield f"at most {bound:g}, proven for every input in range (tolerance {roughly(tolerance)})"
    if design.calibration:
        records = "record and trim" if design.calibration.factory else "trim"
        yield f"and for every {records} that the header accepts"
    if design.reading_bounds[k] > bound and isinstance(design.model.body, Trees):
        yield "a reading within half a step of a threshold can round across it, to another leaf"
    elif design.reading_bounds[k] > bound:
        yield f"{design.reading_bounds[k]:g} with the rounding of readings to their steps"
    if (real := design.contract.functions.get("predict_float")) and real[k] > tolerance:
        yield f"{real[k]:g} through predict_float, since float32 cannot keep the tolerance"


def opening(design: Design) -> list[str]:
    """The comment's lines, from the model to the inputs."""
    model, fixed = design.model, isinstance(design, FixedDesign)
    lines = [
        f"Model ({model.kind}, from {model.rows:,} {model.rows_are})"
        if model.rows
        else f"Model ({model.kind})"
    ]
    if model.fleet:
        lines.append(
            f"  The nominal unit, of {model.fleet.units:,}. The errors are of each unit's own record."
        )
    lines += [
        line for pieces in equations(model) for line in broken(list(map(ctext.comment, pieces))).split("\n")
    ]
    if model.anomaly:
        count = len(model.anomaly.centres)
        healthy = f"the nearest of {count} healthy states" if count > 1 else "the healthy state"
        lines.append(f"  score is the distance from {healthy}. Above 1 is an anomaly.")
    elif network := model.network:
        sizes = "-".join(map(str, network.sizes))
        lines.append(f"  A network with layers of {sizes}, and {network.layers[0].activation} between them.")
    if isinstance(model.body, Trees):
        lines.append(f"  {model.body.outline}. The branches are exact; only the leaves are rounded.")
    if isinstance(body := model.body, Piecewise):
        lines += [
            f"  {name} follows {len(spline.knots):,} points over {body.feature}, joined by cubics."
            for name, spline in zip(score_names(model), body.splines, strict=True)
        ]
    if (stream := model.stream) and stream.window:
        lines.append(
            f"  It takes statistics of {stream.window} samples, every {stream.hop}, in exact integers."
        )
    lines += [*errors(design), *tuning(design.options)]
    holds = any(isinstance(node, ScaledLookup) for node in design.program.nodes)
    if not fixed:
        lines += [
            "",
            "The bound assumes IEEE float32 and no -ffast-math. Out of range, "
            + ("the answer is that of the range's end." if holds else "the model extrapolates."),
        ]
    rows = [["input", "from", "to", "step" * (fixed or bool(model.stream))]]
    rows += [
        [
            ctext.comment(f.name),
            ctext.figure(f.low),
            ctext.figure(f.high),
            ctext.figure(f.step) if isinstance(f, IntegerField) else "",
        ]
        for f in design.contract.readings
    ]
    table = ["Ranges", *aligned(rows).split("\n")]
    return [ctext.comment(line).rstrip() for line in (*lines, "", *table)]
