"""What a report leads with: the verdict, and the few figures that it rests on."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mcugen.model import Model
from mcugen.model.metrics import alarms, held_out_errors
from mcugen.spec.contract import kind_of
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing
from mcugen.training.result import Training
from mcugen.verification.result import Verification

_MOST_OUTPUTS = 4


class Conclusion(NamedTuple):
    level: Literal["good", "doubtful", "bad"]
    title: str
    reasons: Sequence[str]


class KeyFigure(NamedTuple):
    value: str
    meaning: str


def verdict(training: Training, results: Sequence[Verification]) -> Conclusion:
    """`results` are those of a build's headers. Whether the error is small enough, only a budget can say."""
    if failures := [f"{each.path}, {failure}" for each in results for failure in each.failures]:
        return Conclusion("bad", "Failed: no header was written.", [*failures, *training.findings])
    if not all(results):
        return Conclusion("doubtful", "Not verified: a tool was missing.", training.findings)
    verified = f"Verified on {_places(results)}" if results else "Fitted"
    if count := len(training.findings):
        warnings = "a warning" if count == 1 else f"{count} warnings"
        return Conclusion("doubtful", f"{verified}, with {warnings} to read first.", training.findings)
    return Conclusion("good", f"{verified}, with no warnings.", ())


def _places(results: Sequence[Verification]) -> str:
    chips = dict.fromkeys(run.target for result in results for run in result.runs if run.cost)
    return "the host" + (f" and on simulated chips ({listing(chips)})" if chips else "")


def expectations(model: Model) -> Iterator[str]:
    """A sentence for each output, on what to expect of new readings."""
    if model.anomaly:
        yield f"On new healthy readings, expect an alarm {model.anomaly.false_alarms:.1%} of the time."
    elif not held_out_errors(model, 0):
        yield "No rows were held out, so nothing shows how it does on new readings."
    for k, output in enumerate(model.outputs[:_MOST_OUTPUTS]):
        if not (errors := held_out_errors(model, k)):
            continue
        score = errors[0].score
        outcome = f"right {score:.1%} of the time" if model.classes else f"off by about {roughly(score)}"
        yield f"On new readings of the same kind, expect {output.name} to be {outcome}."


def key_figures(model: Model, results: Sequence[Verification]) -> Iterator[KeyFigure]:
    """The honest error first. Of two headers, the last is the fixed one, whose costs users ask about."""
    measure = "accuracy" if model.classes else "RMSE"

    def shown(score: float) -> str:
        return f"{score:.1%}" if model.classes else roughly(score)

    for k, output in enumerate(model.outputs[:_MOST_OUTPUTS]):
        of = f" of {output.name}" if len(model.outputs) > 1 else ""
        for error in held_out_errors(model, k)[:1]:
            yield KeyFigure(shown(error.score), f"{measure}{of}, {error.where}")
            if error.worst is not None:
                yield KeyFigure(shown(error.worst), f"worst error{of}, on those rows")
            if error.guessing is not None:
                yield KeyFigure(shown(error.guessing), f"{measure}{of} of always guessing")
    yield from (KeyFigure(f"{share:.1%}", f"alarms {where}") for where, share in alarms(model))
    if not results or not (contract := results[-1].contract):
        return
    kind = kind_of(contract)
    if not model.classes and len(model.outputs) == 1:
        yield KeyFigure(f"{contract.bounds[0]:g}", f"proven bound on the {kind} header's rounding")
    for run in results[-1].runs[1:2]:
        if cost := run.cost:
            yield KeyFigure(
                f"{cost.mean:,.0f}", f"{cost.unit} and {cost.flash:,} bytes on the {run.target} ({kind})"
            )
