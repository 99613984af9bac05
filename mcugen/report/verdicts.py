"""Verifications as a table for people, as JSON, and as JUnit XML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from mcugen.model import Model
from mcugen.model.metrics import HeldOutError, alarms, cross_validated, on_test_rows
from mcugen.model.score import Score
from mcugen.spec.contract import Contract, FixedContract, kind_of, summary
from mcugen.support.decimals import roughly
from mcugen.support.templating import render
from mcugen.support.terminal import listing
from mcugen.verification.result import Cost, Run, Verification

_CLOCK = 16e6  # an Uno's, at which a stream's highest rate is given


def comparison(results: Sequence[Verification], with_costs: bool = True) -> list[list[str]]:
    """Headers of one model side by side. The error on unseen rows always stands first."""
    shown = [(result, result.contract) for result in results if result.contract]
    if not shown or not (model := shown[0][0].model):
        return []
    rows = [["", *(kind_of(contract) for _, contract in shown)]]

    def add(label: str, cell: Callable[[Verification, Contract], str | None]) -> None:
        cells = [cell(result, contract) for result, contract in shown]
        if any(cells):
            rows.append([label, *(each or "-" for each in cells)])

    measure, style = ("accuracy", ".2%") if model.classes else ("RMSE", ".5g")

    def error_rows(
        k: int, where: str, own: HeldOutError | None, of: Callable[[Verification], Score | None]
    ) -> None:
        """Each compiled header's score where it was measured, and otherwise the model's `own`."""

        def cells(result: Verification) -> list[str | None]:
            figures = [own.score, own.worst] if own else [None, None]
            if measured := of(result):
                figures = [measured.figures[k], None if model.classes else measured.worst_errors[k]]
            return [None if each is None else format(each, style) for each in figures]

        add(f"{model.outputs[k].name}: {measure} {where}", lambda r, _: cells(r)[0])
        add("  worst error", lambda r, _: cells(r)[1])
        if own and own.guessing is not None:
            add(f"  {measure} of always guessing", lambda *_: format(own.guessing, style))

    def output_rows(k: int) -> None:
        output, scored = model.outputs[k], any(result.on_data for result, _ in shown)
        if tested := on_test_rows(model, k):
            error_rows(k, tested.where, tested, lambda r: r.on_test)
        if validated := cross_validated(model, k):
            error_rows(k, validated.where, validated, lambda _: None)
        fitted = model.classes.accuracy if model.classes else output.rmse
        rows.extend([f"score: alarms {on}", *[f"{share:.2%}"] * len(shown)] for on, share in alarms(model))
        if scored:
            error_rows(k, "against the data", None, lambda r: r.on_data)
            add("    apart from the steps of --input", lambda r, _: _apart_from_steps(r, k))
        elif model.is_formula:
            add(f"{output.name}: the formula is the reference", lambda *_: "-")
        elif fitted is None:
            add(
                f"{output.name}: {measure} against the data",
                lambda *_: None if model.anomaly else "not known",
            )
        else:
            own = HeldOutError(f"on the model's own {model.rows:,} rows", fitted, None, output.worst)
            error_rows(k, own.where, own, lambda _: None)
        add(
            f"  rounding {'margin' if model.classes else 'bound'}, proven",
            lambda _, contract: f"{contract.bounds[k]:g}",
        )
        add("    with what the steps of --input cost", lambda _, contract: _bound_with_steps(contract, k))
        add("    through predict_float, as float32 allows", lambda _, contract: _float_bound(contract, k))
        add(
            "  widest gap at a changed class" if model.classes else "  worst rounding seen",
            lambda r, _: roughly(max(run.worst[k] for run in r.runs)) if r.runs else None,
        )
        add("  a trim's zero, at most", lambda _, contract: _most_zero(contract, model, k))

    for k in range(len(model.outputs)):
        output_rows(k)
    add("  probabilities' bound, proven", lambda _, contract: _probability_bound(contract))
    for chip, unit in {
        run.target: run.cost.unit for result in results for run in result.runs if run.cost and with_costs
    }.items():
        for label, cell in _chip_rows(model, chip, unit):
            add(label, cell)
    return rows


def _most_zero(contract: Contract, model: Model, k: int) -> str | None:
    if not (calibration := contract.calibration_of(model)):
        return None
    zero = calibration.parameters[calibration.trim_indices(k)[0]]
    return f"{zero.real(zero.high):.6g}"


def _chip_rows(
    model: Model, chip: str, unit: str
) -> Iterator[tuple[str, Callable[[Verification, Contract], str | None]]]:
    def of(cell: Callable[[Cost], str]) -> Callable[[Verification, Contract], str | None]:
        return lambda r, _: next((cell(run.cost) for run in r.runs if run.target == chip and run.cost), None)

    yield f"{chip}, simulated: {unit}{' a sample' * bool(model.stream)}", of(lambda cost: f"{cost.mean:,.0f}")
    yield "  at worst", of(lambda cost: f"{cost.worst:,}")
    yield from ((label, of(cell)) for label, cell in _stream_rows(model, unit))
    yield (
        "  a tare, at worst",
        lambda r, _: next((f"{run.tare:,}" for run in r.runs if run.target == chip and run.tare), None),
    )
    yield "  flash, bytes", of(lambda cost: f"{cost.flash:,}")
    yield "  static RAM + stack, bytes", of(lambda cost: f"{cost.ram:,} + {cost.stack:,}")

    def at_boot(figure: str) -> Callable[[Verification, Contract], str | None]:
        return lambda r, _: next(
            (f"{getattr(run.self_test, figure):,}" for run in r.runs if run.target == chip and run.self_test),
            None,
        )

    yield f"  the self-test: {unit}", at_boot("worst")
    yield "    flash with all that it calls, bytes", at_boot("flash")
    yield "    stack, bytes", at_boot("stack")


def _stream_rows(model: Model, unit: str) -> Iterator[tuple[str, Callable[[Cost], str]]]:
    """With a FIFO, the mean must keep up with the samples. Without one, the slowest call must."""
    if not (stream := model.stream):
        return

    def part(name: str) -> Callable[[Cost], str]:
        return lambda cost: f"{getattr(cost.stream, name):,.0f}"

    if stream.hop > 1:
        yield "  a sample with no answer", part("sample")
        yield "  the sample that closes a window, with the model", part("answer")
        yield f"  all {stream.hop:,} samples from one answer to the next", part("hop")
    at = f"  samples a second at {_CLOCK / 1e6:g} million {unit} a second"
    if stream.hop > 1:
        yield f"{at}, from a FIFO", lambda cost: f"{_CLOCK / cost.mean:,.0f}"
    yield f"{at}{', with none' * (stream.hop > 1)}", lambda cost: f"{_CLOCK / cost.worst:,.0f}"


def _apart_from_steps(result: Verification, k: int) -> str | None:
    return roughly(result.apart_from_steps[0].worst_errors[k], 5) if result.apart_from_steps else None


def _bound_with_steps(contract: Contract, k: int) -> str | None:
    given = contract.given_steps if isinstance(contract, FixedContract) else None
    return f"{given.bounds[k]:g}" if given and given.bounds else None


def _float_bound(contract: Contract, k: int) -> str | None:
    """Only where it is past the tolerance."""
    bounds = contract.functions.get("predict_float")
    return f"{bounds[k]:g}" if bounds and bounds[k] > contract.tolerances[k] else None


def _probability_bound(contract: Contract) -> str | None:
    bounds = contract.functions.get("probabilities")
    return f"{bounds[0]:g}" if bounds else None


def verdict(result: Verification) -> str:
    if result.failures:
        return "\n".join([f"FAILED: {result.path}", *(f"  {failure}" for failure in result.failures)])
    if not result.passed:
        return f"NOT VERIFIED: {result.path}"
    tried = [f"{run.inputs or sum(run.calls.values()):,} {_where(run)}" for run in result.runs]
    every = " (all that are in range)" * result.runs[0].exhaustive
    lines = [f"Verified {result.path}. Inputs tried: {', '.join([tried[0] + every, *tried[1:]])}."]
    lines += [line for run in result.runs if run.origin for line in _firmware_lines(run)]
    lines += [
        f"  Too large for the {run.target}, and so not run there: {', '.join(run.too_large)}."
        for run in result.runs
        if run.too_large
    ]
    if result.left_out:
        lines.append(
            f"  The errors leave out the units that `calibrate` would fail: {listing(result.left_out)}."
        )
    lines += [f"  {note}" for note in result.notes]
    lines += [f"  It did NOT run on the {name}: {reason}." for name, reason in result.not_run.items()]
    lines += [
        f"  {part.name} was taken for {part.core}."
        for part in result.parts
        if part.name != part.core and part.name not in result.not_run
    ]
    return "\n".join(lines)


def _where(run: Run) -> str:
    """Output does not show whether a chip or a simulator printed it, so firmware is called neither."""
    if run.origin:
        return f"by the firmware that printed to {run.origin}"
    return "on the host" if run.target == "host" else f"on {run.target}"


def _firmware_lines(run: Run) -> list[str]:
    lines = [f"  The firmware's calls: {listed_calls(run.calls)}."]
    if left_out := [name for name, count in run.calls.items() if not count]:
        lines.append(f"  Its testbench was made with --only, and left out {', '.join(left_out)}.")
    if run.seconds:
        lines.append(
            f"  By its own tick counter, predict takes {run.seconds * 1e6:,.2f} microseconds on average."
        )
    return lines


def listed_calls(calls: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} of {name}" for name, count in calls.items() if count)


def as_json(result: Verification) -> dict[str, Any]:
    return {
        "path": result.path,
        "passed": result.passed,
        **(summary(result.contract) if result.contract else {}),
        "out_of_range": {name: vars(found) for name, found in result.out_of_range.items()},
        "on_data": result.scores,
        "worst_on_data": result.on_data.worst_errors if result.on_data else [],
        "worst_apart_from_steps": [each.worst_errors for each in result.apart_from_steps],
        "on_test": _score_json(result.on_test) if result.on_test else None,
        "left_out": result.left_out,
        "notes": result.notes,
        "checks": [{"name": check.name, "failure": check.failure} for check in result.checks],
        "runs": [asdict(run) for run in result.runs],
        "cores": {part.name: part.core for part in result.parts},
        "not_run": result.not_run,
    }


def _score_json(found: Score) -> dict[str, Any]:
    return {"rows": found.rows, "scores": found.figures, "worst": found.worst_errors}


def junit(results: Sequence[Verification], obstacle: str | None = None) -> str:
    def printable(text: str) -> str:
        """XML has no way to hold most control characters."""
        return "".join(c if c.isprintable() or c == "\n" else " " for c in text)

    return render("verify/junit.xml.j2", results=results, obstacle=obstacle, printable=printable)
