"""What a verification found."""

from dataclasses import dataclass, field

from mcugen.model import Model
from mcugen.model.score import Score
from mcugen.spec.contract import Contract
from mcugen.spec.out_of_range import OutOfRange
from mcugen.targets.parts import Part


@dataclass(frozen=True)
class StreamCost:
    """The mean time of a stream's push."""

    sample: float | None  # on a sample that gives no answer, if there is one
    answer: float  # on the sample that does, with the model
    hop: float  # on all the samples from one answer to the next


@dataclass(frozen=True)
class Cost:
    """Of one call on a simulated chip at -Os, less an empty call. Sizes are in bytes."""

    unit: str
    mean: float  # over the data's rows, or else over random inputs in range
    worst: int  # over every input tried, those out of range too
    flash: int
    ram: int
    stack: int
    stream: StreamCost | None = None  # with one, the call is push


@dataclass(frozen=True)
class Run:
    target: str  # "host", a simulated chip, or "firmware" for a testbench's output
    inputs: int
    worst: list[float]  # the rounding error seen, per output
    exhaustive: bool = False
    cost: Cost | None = None
    tare: int | None = None  # the time of trim_zero at worst, in the cost's unit
    self_test: Cost | None = None  # with all that it calls
    too_large: list[str] = field(default_factory=list)  # functions beside predict that do not fit the chip
    origin: str | None = None  # the port or the log that a testbench's output came from
    calls: dict[str, int] = field(default_factory=dict)  # a testbench's, by entry point
    seconds: float | None = None  # of one call of predict, by the firmware's own tick counter


@dataclass(frozen=True)
class Check:
    name: str
    failure: str | None = None
    of_flash: bool = False  # whether smaller code might pass it


@dataclass
class Verification:
    path: str
    contract: Contract | None = None  # None where the header has none, or is not this model's
    model: Model | None = None
    checks: list[Check] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    on_data: Score | None = None
    on_test: Score | None = None  # on the rows of build's --test
    # Those two again, less what rounding the rows to the steps of --input costs. Empty where that is nothing.
    apart_from_steps: list[Score] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)  # as they were named; a run is on a part's core
    not_run: dict[str, str] = field(default_factory=dict)  # the reason, by part
    left_out: list[str] = field(default_factory=list)  # a fleet's units that get no record, and so no score
    notes: list[str] = field(default_factory=list)  # on rows of the data that rounding takes to other leaves
    out_of_range: dict[str, OutOfRange] = field(default_factory=dict)  # of the "data" and "test" rows
    lacks_targets: bool = False  # there was data, but with nothing to score against

    @property
    def scores(self) -> list[float]:
        return self.on_data.figures if self.on_data else []

    @property
    def failures(self) -> list[str]:
        return [f"{check.name}: {check.failure}" for check in self.checks if check.failure]

    @property
    def passed(self) -> bool:
        return bool(self.checks) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        passed = "passed on " + ", ".join(run.target for run in self.runs)
        failed = "failed; " + "; ".join(self.failures) if self.failures else "not made"
        return f"<Verification of {self.path}: {passed if self.passed else failed}>"
