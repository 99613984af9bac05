"""The options of `verify`: the chips to run on, and the budgets to hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.support.options import Group, Options, amount, option, path, repeated, texts
from mcugen.targets import chips, parts


def _chip_names(flag: str, value: Any) -> tuple[str, ...]:
    return tuple(part.name for part in parts.named(texts(flag, value)))


@dataclass(frozen=True)
class VerifyOptions(Options):
    mcu: tuple[str, ...] = repeated(
        _chip_names,
        "CHIP",
        "Run on this simulated chip, and measure time, flash and RAM; build also tunes for it. "
        + parts.SPELLINGS,
        Group.COMMON,
    )
    max_flash: float | None = option(amount, "BYTES", "Fail if a chip needs more flash.", Group.BUDGETS)
    max_cycles: float | None = option(
        amount,
        "N",
        "Fail if a call takes more cycles (AVR, Cortex-M0) or instructions (other chips).",
        Group.BUDGETS,
    )
    max_rmse: float | None = option(amount, "X", "Fail if the error against the data is more.", Group.BUDGETS)
    max_error: float | None = option(
        amount,
        "E",
        "Fail if any row is further off than this. build spends it on a cheaper curve or formula.",
        Group.BUDGETS,
    )
    junit: Path | None = option(path, "FILE", "Write the checks as JUnit XML.", Group.OUTPUT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chip_budget and not self.mcu:
            raise McugenError("--max-flash and --max-cycles need a chip to measure on. Add --mcu.")
        for part in self.parts:
            if self.chip_budget and part.foreign:
                raise McugenError(
                    f"--max-flash and --max-cycles cannot be measured on the {part.name}: its core, "
                    f"{part.foreign}, is not simulated. For a rough figure give --mcu {part.core}."
                )

    @property
    def chip_budget(self) -> bool:
        return self.max_flash is not None or self.max_cycles is not None

    @property
    def parts(self) -> list[parts.Part]:
        return parts.named(self.mcu)

    @property
    def chips(self) -> list[chips.Chip]:
        """Those to run on. Another instruction set would prove nothing of a foreign core."""
        return chips.named([part.name for part in self.parts if not part.foreign])

    @property
    def error_budget(self) -> str | None:
        """The flag of a budget that needs the target's values, if one was given."""
        return (
            "--max-rmse" if self.max_rmse is not None else None if self.max_error is None else "--max-error"
        )

    def require_suitable(self, model: Model) -> None:
        if self.error_budget and model.classes:
            raise McugenError(
                f"{self.error_budget} is for models that predict numbers, and this is a classifier."
            )
