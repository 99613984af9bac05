"""Holding a verified header to its budgets of flash, time and error."""

from collections.abc import Iterator

from mcugen.errors import McugenError
from mcugen.spec.contract import clamped_data
from mcugen.verification.options import VerifyOptions
from mcugen.verification.result import Check, Verification


def require_measurable(options: VerifyOptions, result: Verification, has_data: bool, has_truth: bool) -> None:
    """Without data, the error is the model's own plus the bound, if the header takes all of its rows."""
    assert result.contract and result.model
    if not options.error_budget or has_truth:
        return
    clamped, first = clamped_data(result.contract, result.model), result.model.outputs[0]
    unknown = first.rmse is None or (options.max_error is not None and first.worst is None)
    if has_data or clamped or unknown:
        needs = f"{options.error_budget} needs --data that has the target's column."
        raise McugenError(f"{needs} {clamped or ''}".strip())


def checks(options: VerifyOptions, result: Verification) -> Iterator[Check]:
    for run in result.runs:
        if cost := run.cost:
            yield from _held(f"flash on {run.target}", cost.flash, " bytes", options.max_flash, of_flash=True)
            yield from _held(
                f"time on {run.target}", cost.worst, f" {cost.unit} at worst", options.max_cycles
            )
    yield from _error_checks(options, result)


def _held(
    name: str, amount: float, unit: str, budget: float | None, of_flash: bool = False
) -> Iterator[Check]:
    if budget is not None:
        failure = None if amount <= budget else f"{amount:g}{unit}, over the budget of {budget:g}."
        yield Check(name, failure, of_flash)


def _error_checks(options: VerifyOptions, result: Verification) -> Iterator[Check]:
    assert result.contract and result.model
    for k, output in enumerate(() if result.model.classes else result.model.outputs):
        recorded = {
            "": (output.rmse, output.worst),
            " on the test rows": (output.test_rmse, output.test_worst),
        }
        aparts = [*result.apart_from_steps, None, None]
        for (where, own), measured, apart in zip(
            recorded.items(), (result.on_data, result.on_test), aparts, strict=False
        ):
            if measured:
                rmse, worst = measured.figures[k], (apart or measured).worst_errors[k]
            elif own[0] is not None and not result.on_data:
                rmse, worst = ((each or 0) + result.contract.bounds[k] for each in own)
            else:
                continue
            yield from _held(f"RMSE of {output.name}{where}", rmse, "", options.max_rmse)
            yield from _held(f"worst error of {output.name}{where}", worst, "", options.max_error)
