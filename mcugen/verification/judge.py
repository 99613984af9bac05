"""Comparing a header's answers with the model's. These are the guarantees, as tests."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.spec.contract import Contract, FixedContract
from mcugen.spec.fields import Field, IntegerField
from mcugen.support.arrays import Flags, Floats
from mcugen.verification import inverse, samples
from mcugen.verification.entry_points import Answers, Arguments, label_bytes, trained_numbers
from mcugen.verification.samples import Domain, FloatDomain

_SELF_TEST_FAILS = (
    "It fails: a table or a constant is not what mcugen wrote, or the compiler has changed an answer. "
    "Export the header again, and try another optimisation level."
)
_EXACT_ROWS = 16  # in each block
_BLOCK_CELLS = 1 << 16  # small enough to stay in the processor's cache


class Fault(NamedTuple):
    excess: float  # how bad it is
    message: str


class Verdict(NamedTuple):
    fault: Fault | None
    # Per output, the worst error seen. For a classifier, the widest gap in scores at a wrong class.
    worst: Sequence[float] = ()


class Judge:
    """Has a method for each entry point. Where the Program is at hand, predict must also give its bits."""

    def __init__(self, contract: Contract, model: Model, program: FixedProgram | None = None) -> None:
        self.contract, self.model, self.program = contract, model, program
        self.domain, self.floats = samples.domain_of(contract, model), FloatDomain(contract, model)

    def verdict(self, entry: str, x: Arguments, answers: Answers) -> Verdict:
        judge: Callable[[Arguments, Answers], Verdict] = getattr(self, entry)
        size = max(_BLOCK_CELLS // x.shape[1], 1024)
        blocks = (slice(start, start + size) for start in range(0, len(x), size))
        faults, errors = zip(*(judge(x[block], answers[block]) for block in blocks), strict=True)
        if entry in ("predict", "predict_int32", "predict_float") and self.contract.monotone:
            faults += (self._step_backwards(x, answers),)
        return Verdict(max(filter(None, faults), default=None), np.max(errors, axis=0).tolist())

    def outputs(self, answers: Answers) -> Floats:
        """Predict's answers in real units."""
        if isinstance(self.contract, FixedContract):
            return samples.in_real_units([field.step for field in self.contract.outputs], answers.y)
        return answers.y

    def in_python(self, x: Arguments) -> Answers:
        assert self.program
        return Answers(*self.program.predict(x))

    def difference(self, x: Arguments, answers: Answers, other: Answers, whose: str) -> Fault | None:
        """For integers, which must be the same bits."""
        gaps = abs(answers.y - other.y.astype(np.float64)).max(axis=1)
        if (wrong := np.flatnonzero((answers.y != other.y).any(axis=1) | (answers.ok != other.ok))).size == 0:
            return None
        i = wrong[gaps[wrong].argmax()]
        if answers.y.shape[1] != len(self.contract.outputs):  # a trial of records, which is plain words
            words, right = ([*each.y[i].tolist(), bool(each.ok[i])] for each in (answers, other))
            return Fault(
                gaps[i], f"For the trial {x[i].tolist()}, C gives {words} where {whose} gives {right}."
            )
        own, theirs = (
            f"{_listed(self.contract.outputs, each.y[i])} and {str(each.ok[i]).lower()}"
            for each in (answers, other)
        )
        return self._at(x[i], f"C gives {own} where {whose} gives {theirs}", gaps[i])

    # ---- the entry points ----

    def predict(self, x: Arguments, answers: Answers) -> Verdict:
        if isinstance(self.contract, FixedContract):
            return self.predict_int32(x, answers)
        inside = self.domain.inside(x).all(axis=1)  # outside, a float header extrapolates with no bound
        fault, worst = self.against_model(
            self.floats.real(x[inside]), answers.y[inside], self.contract.bounds
        )
        return Verdict(self._finite_from_nothing(x, answers) or fault, worst)

    def predict_unchecked(self, x: Arguments, answers: Answers) -> Verdict:
        inside = self.domain.inside(x).all(axis=1)
        return self.predict_int32(x[inside], Answers(answers.y[inside], answers.ok[inside]))

    def predict_int32(self, x: Arguments, answers: Answers) -> Verdict:
        readings = self.domain.real(np.clip(x, self.domain.low, self.domain.high))
        fault, worst = self.against_model(readings, self.outputs(answers), self.contract.bounds)
        if self.program:
            fault = self.difference(x, answers, self.in_python(x), "Python") or fault
        return Verdict(self._wrong_flag(self.domain, x, answers.ok) or fault, worst)

    def predict_float(self, x: Arguments, answers: Answers) -> Verdict:
        domain, finite = self.floats, np.isfinite(x).all(axis=1)
        readings = domain.real(np.clip(x[finite], domain.low, domain.high))
        fault, worst = self.against_model(
            readings, answers.y[finite], self.contract.functions["predict_float"]
        )
        return Verdict(
            self._finite_from_nothing(x, answers) or self._wrong_flag(domain, x, answers.ok) or fault, worst
        )

    def in_range(self, x: Arguments, answers: Answers) -> Verdict:
        return Verdict(self._wrong_flag(self.domain, x, answers.ok))

    def first_out_of_range(self, x: Arguments, answers: Answers) -> Verdict:
        inside = self.domain.inside(x)
        expected = np.where(inside.all(axis=1), -1, inside.argmin(axis=1))
        for i in np.flatnonzero(answers.y[:, 0] != expected)[:1]:
            return Verdict(self._at(x[i], f"C gives {answers.y[i, 0]} where {expected[i]} is right"))
        return Verdict(None)

    def probabilities(self, x: Arguments, answers: Answers) -> Verdict:
        (bound,), inside = self.contract.functions["probabilities"], self.domain.inside(x).all(axis=1)
        clamps = isinstance(self.contract, FixedContract)
        if clamps and (fault := self._wrong_flag(self.domain, x, answers.ok)):
            return Verdict(fault, [0.0])
        x, p = x[inside | clamps], answers.y[inside | clamps]
        expected = Model.probabilities(
            self.model, self.domain.real(np.clip(x, self.domain.low, self.domain.high))
        )
        errors = np.nan_to_num(abs(p - expected), nan=np.inf).max(axis=1)
        if errors.max(initial=0) <= bound:
            return Verdict(None, [errors.max(initial=0)])
        i = errors.argmax()
        said = f"C gives {p[i]} where Python gives {expected[i]}, beyond the bound of {bound:g}"
        return Verdict(self._at(x[i], said, errors[i]), [errors[i]])

    def inverse(self, x: Arguments, answers: Answers) -> Verdict:
        assert isinstance(self.contract, FixedContract)
        said = inverse.fault(self.contract, x, answers)
        return Verdict(Fault(0, said) if said else None)

    def self_test(self, x: Arguments, answers: Answers) -> Verdict:
        return Verdict(None if answers.ok.all() else Fault(0, _SELF_TEST_FAILS))

    def theta(self, x: Arguments, answers: Answers) -> Verdict:
        largest = np.finfo(np.float32).max
        expected = np.clip(trained_numbers(self.model), -largest, largest).astype(np.float32)
        same = np.array_equal(answers.y[0], expected)
        return Verdict(None if same else Fault(0, "Its theta, mean and std are not the model's."))

    def labels(self, x: Arguments, answers: Answers) -> Verdict:
        same = bytes(answers.y[0].tolist()) == label_bytes(self.model)
        return Verdict(None if same else Fault(0, "They are not the model's."))

    # ---- what they share ----

    def _wrong_flag(self, domain: Domain, x: Arguments, ok: Flags) -> Fault | None:
        for i in np.flatnonzero(ok != domain.inside(x).all(axis=1))[:1]:
            return self._at(x[i], f"C says that the input is {'in' if ok[i] else 'out of'} range")
        return None

    def _step_backwards(self, x: Arguments, answers: Answers) -> Fault | None:
        """Where an output that was promised to be monotone is not, as the one input rises."""
        order = np.flatnonzero(np.isfinite(x[:, 0]))
        order = order[np.argsort(x[order, 0], kind="stable")]
        ways = [self.contract.monotone.get(field.name, 0) for field in self.contract.outputs]
        for i in np.flatnonzero((np.diff(answers.y[order], axis=0) * ways < 0).any(axis=1))[:1]:
            before, after = (_listed(self.contract.outputs, answers.y[row]) for row in order[i : i + 2])
            return self._at(x[order[i + 1]], f"C steps backwards from {before} to {after}")
        return None

    def _finite_from_nothing(self, x: Arguments, answers: Answers) -> Fault | None:
        """An input that is not finite must give no plausible answer."""
        plausible = answers.y != -1 if self.contract.classes else np.isfinite(answers.y)
        for i in np.flatnonzero(~np.isfinite(x).all(axis=1) & plausible.any(axis=1))[:1]:
            return self._at(x[i], f"C gives {_listed(self.contract.outputs, answers.y[i])}")
        return None

    def exceeds(self, readings: Floats, y: Floats, bounds: Sequence[float]) -> Flags:
        """For each row, whether it seems to be beyond a bound. `against_model` has the last word."""
        return np.asarray((self._errors(self.model.scores(readings), y)[1] > bounds).any(axis=1))

    def against_model(self, readings: Floats, y: Floats, bounds: Sequence[float]) -> Verdict:
        if not len(readings):
            return Verdict(None, [0.0] * len(bounds))
        scores = self.model.scores(readings)
        expected, errors = self._errors(scores, y)
        excess = (errors - bounds).max(axis=1)
        if excess.max() > 0:
            # Where a model's terms cancel, the fault may be float64's. The worst rows are judged exactly.
            worst = np.argsort(-excess)[: min(np.count_nonzero(excess > 0), _EXACT_ROWS)]
            scores[worst] = [self.model.exact_scores(row) for row in readings[worst].tolist()]
            kept = np.concatenate([np.flatnonzero(excess <= 0), worst])
            readings, y = readings[kept], y[kept]
            expected, errors = self._errors(scores[kept], y)
            excess = (errors - bounds).max(axis=1)
        i, seen = int(excess.argmax()), errors.max(axis=0).tolist()
        if excess[i] <= 0:
            return Verdict(None, seen)
        own, right = (_listed(self.contract.outputs, row.astype(float)) for row in (y[i], expected[i]))
        limit = f"{'margin' if self.contract.classes else 'bound'} of {', '.join(f'{b:g}' for b in bounds)}"
        said = f"C gives {own} where Python gives {right}, beyond the {limit}"
        return Verdict(self._at(readings[i], said, excess[i]), seen)

    def _errors(self, scores: Floats, y: Floats) -> tuple[Arguments, Floats]:
        """The right answers, and how far y is from them. A wrong class errs by its gap to the best score."""
        if self.contract.classes:
            expected = scores.argmax(axis=1)[:, None]
            known = (y >= 0) & (y < scores.shape[1])
            chosen = np.take_along_axis(scores, np.where(known, y, 0).astype(int), axis=1)
            errors = np.where(known, scores.max(axis=1, keepdims=True) - chosen, np.inf)
        else:
            expected = np.clip(scores, *self.contract.output_limits(self.model))
            errors = abs(y - expected)
        return expected, np.where(np.isnan(errors), np.inf, errors)

    def _at(self, row: Arguments, said: str, excess: float = 0) -> Fault:
        return Fault(float(excess), f"At {_listed(self.contract.inputs, row)}, {said}.")


def _listed(fields: Sequence[Field], row: Arguments) -> str:
    """Integers are fields, and floats are readings."""
    return ", ".join(
        f"{field.member} = {value}"
        if isinstance(field, IntegerField) and isinstance(value, int)
        else f"{field.name} = {value:.9g}"
        for field, value in zip(fields, row.tolist(), strict=False)
    )
