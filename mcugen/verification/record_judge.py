"""The guarantees of a header with a cal, as tests. records.py makes the trials."""

from functools import cache

import numpy as np

from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.model.calibration import Calibration, Status, crc_of
from mcugen.spec.contract import Contract
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.verification.entry_points import Answers, Arguments
from mcugen.verification.judge import Fault, Judge, Verdict
from mcugen.verification.records import Words

_CLEAR = 0.1  # of a limit: so far inside it a trim must succeed, and so far outside it must fail


class RecordJudge(Judge):
    """The other entry points are judged on the nominal coefficients."""

    def __init__(
        self, contract: Contract, model: Model, calibration: Calibration, program: FixedProgram | None
    ) -> None:
        super().__init__(contract, model, program)
        self.calibration, self.words = calibration, Words(contract, model, calibration)
        self.loaded = cache(self._loaded)

    def in_python(self, x: Arguments, counts: Integers | None = None) -> Answers:
        nominal = np.tile(self.calibration.nominal, (len(x), 1))
        return super().in_python(np.hstack([x, nominal if counts is None else counts]))

    # ---- loading ----

    def records(self, x: Arguments, answers: Answers) -> Verdict:
        return self._after_loading(x, answers, "predict")

    def records_float(self, x: Arguments, answers: Answers) -> Verdict:
        return self._after_loading(x, answers, "predict_float")

    def answers_after_loading(self, answers: Answers) -> Floats:
        return self.outputs(Answers(self.words.answers(answers.y[:, 3:], not self.words.fixed), answers.ok))

    def _loaded(self, size: int, trim_size: int, stored: bytes) -> list[int]:
        """What the loads must give: two statuses and a serial number, and then the counts."""
        factory, trim = self.calibration.factory, self.calibration.trim
        record, trimming = stored[:size], trim.decode(stored[4 * self.words.record :][:trim_size])
        status, serial, counts = Status.OK, 0, list[int]()
        if factory:
            decoded = factory.decode(record)
            status, serial = decoded.status, decoded.serial * (decoded.status == Status.OK)
            counts = list(decoded.counts) if status == Status.OK else factory.nominal
        foreign = trimming.counts and (status != Status.OK or trimming.serial != crc_of(record))
        trim_status = Status.OTHER_LAYOUT if foreign else trimming.status
        return [status, trim_status, serial, *counts, *(trim.nominal if trim_status else trimming.counts)]

    def _after_loading(self, trials: Arguments, answers: Answers, function: str) -> Verdict:
        floats = function == "predict_float" or not self.words.fixed
        domain = self.floats if floats else self.domain
        sizes, readings, stored = np.hsplit(trials, [2, 2 + self.words.inputs])
        pairs = zip(sizes.tolist(), stored.astype("<i4"), strict=True)
        right = np.array([self.loaded(*size, words.tobytes()) for size, words in pairs])
        x, y = self.words.readings(readings, floats), self.words.answers(answers.y[:, 3:], floats)
        nothing = [0.0] * y.shape[1]
        for i in np.flatnonzero(((answers.y[:, :3] - right[:, :3]) % 2**32).any(axis=1))[:1]:
            said = f"C gives the statuses and serial number {answers.y[i, :3]} where {right[i, :3]} are right"
            return Verdict(
                Fault(0, f"For the records {stored[i].astype('<i4').tobytes().hex()}, {said}."), nothing
            )
        ready = right[:, 0] == Status.OK
        if answers.ok[~ready].any() or (np.isfinite(y[~ready]) if floats else y[~ready]).any():
            return Verdict(Fault(0, f"After a load that failed, {function} still answers."), nothing)
        x, y, ok, counts = x[ready], y[ready], answers.ok[ready], right[ready, 3:]
        fault = self._wrong_flag(domain, x, ok)
        if self.program and not floats:
            fault = fault or self.difference(x, Answers(y, ok), self.in_python(x, counts), "Python")
        bounded = np.isfinite(x).all(axis=1) if self.words.fixed else domain.inside(x).all(axis=1)
        real = domain.real(np.clip(x, domain.low, domain.high))[bounded]
        given = y if floats else self.outputs(Answers(y, ok))
        beyond, worst = self._against_counts(real, given[bounded], counts[bounded], function)
        return Verdict(fault or beyond, worst)

    def _against_counts(self, readings: Floats, y: Floats, counts: Integers, function: str) -> Verdict:
        bounds = self.contract.functions[function]
        expected, errors = self._errors(self.words.exact(readings, counts), y)
        worst = errors.max(axis=0, initial=0).tolist()
        if not (errors > bounds).any():
            return Verdict(None, worst)
        i = int((excess := (errors - bounds).max(axis=1)).argmax())
        said = f"with the counts {counts[i].tolist()}, C gives {y[i]} where Python gives {expected[i]}"
        return Verdict(self._at(readings[i], f"{said}, beyond the bound of {list(bounds)}", excess[i]), worst)

    # ---- trimming ----

    def trims(self, trials: Arguments, answers: Answers) -> Verdict:
        """Each trial sets a zero and then spans, stores the trim, and loads it into a fresh cal."""
        words, floats = self.words, not self.words.fixed

        def real(part: Integers) -> Floats:
            return self.outputs(Answers(words.answers(part, floats), answers.ok))

        points = [np.hsplit(third, [words.inputs]) for third in np.hsplit(trials[:, :-2], 3)[:2]]
        x0, x1 = (self.domain.real(words.readings(x, floats)) for x, _ in points)
        known0, known1 = (real(known) for _, known in points)
        flags, *given, stored = np.hsplit(answers.y, 2 + words.answer * np.arange(5))
        zeroed, spanned, zero_kept, reloaded = map(real, given)
        zero_set, span_set = flags.T != 0
        decoded = [self.calibration.trim.decode(row.tobytes()) for row in stored.astype("<i4")]
        if any(each.status for each in decoded) or not answers.ok.all():
            return Verdict(Fault(0, "A trim that it stored does not load."))
        nominal = np.tile(self.calibration.nominal, (len(trials), 1))
        counts = nominal.copy()
        counts[:, -len(decoded[0].counts) :] = [each.counts for each in decoded]
        steps = np.array([float(each.step) for each in self.calibration.trim.parameters[::3]])
        rounding = 2 * np.array(self.contract.bounds) + 4 * steps
        inside, outside = self._zero_within_limits(words.exact(x0, nominal), known0, rounding)
        # A cal that has the zero's reading sets it again after each span. One that was loaded cannot.
        kept = rounding * np.where(trials[:, -1:] != 0, 1.5, 0.5 if words.holds_zero else 4)
        earlier = trials[:, -2] != 0
        wrong = {
            "trim_zero does not give the known value": zero_set & _apart(zeroed, known0, rounding),
            "trim_span does not give the known value": span_set & _apart(spanned, known1, rounding),
            "trim_span moves the zero": zero_set & _apart(zero_kept, known0, kept),
            "a trim that is stored and loaded gives other answers": _apart(reloaded, spanned, 0 * rounding),
            "trim_zero refuses a zero within its limits": inside & ~zero_set,
            "trim_zero accepts a zero past its limits": outside & zero_set,
            "a trim that fails changes the cal": ~zero_set
            & ~span_set
            & ~earlier
            & (counts != nominal).any(axis=1),
        }
        for said, rows in wrong.items():
            for i in np.flatnonzero(rows)[:1]:
                return Verdict(self._at(x0[i], f"known to be {known0[i]}, and then {known1[i]}: {said}"))
        return Verdict(self._against_counts(x1, spanned, counts, "predict").fault)

    def _zero_within_limits(self, untrimmed: Floats, known: Floats, rounding: Floats) -> tuple[Flags, Flags]:
        """The trials whose zero is clearly within its limits, and those whose zero is clearly not."""
        parameters = self.calibration.trim.parameters
        most, reach = (np.array([float(each.high * each.step) for each in parameters[k::3]]) for k in (0, 1))
        off_centre = abs(untrimmed - [float(each.origin) for each in parameters[1::3]])
        low, high = self.contract.output_limits(self.model)
        free = (known > np.add(low, rounding)) & (known < np.subtract(high, rounding))
        shift = abs(known - untrimmed)
        inside = (shift + rounding < (1 - _CLEAR) * most) & (off_centre + rounding < (1 - _CLEAR) * reach)
        outside = shift - rounding > (1 + _CLEAR) * most
        return np.asarray((inside & free).all(axis=1)), np.asarray((outside & free).any(axis=1))


def _apart(a: Floats, b: Floats, allowance: Floats) -> Flags:
    return np.asarray(~(abs(a - b) <= allowance).all(axis=1))
