"""The options that ask for pictures of a training run."""

from dataclasses import dataclass
from pathlib import Path

from mcugen.errors import McugenError, optional
from mcugen.support.options import Group, Options, option, path

_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class ReportOptions(Options):
    plot: Path | None = option(
        path, "FILE", "Draw the fit, or the cost of gd, as .png, .svg or .pdf.", Group.OUTPUT
    )
    report: Path | None = option(
        path, "FILE", "Write a self-contained HTML page about the fit.", Group.OUTPUT
    )

    def __post_init__(self) -> None:
        """Refuse before the work, not after it, a picture that could not be drawn."""
        super().__post_init__()
        if self.plot and self.plot.suffix.lower() not in _SUFFIXES:
            raise McugenError(f"Cannot draw {self.plot}: a plot's name ends in {', '.join(_SUFFIXES)}.")
        if self.plot or self.report:
            optional("matplotlib", "plot", "--plot" if self.plot else "--report")
