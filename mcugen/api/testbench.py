"""`testbench`: a test of a header, for firmware to run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.support import files
from mcugen.support.options import Group, Options, count, option, takes
from mcugen.verification.examine import contract_for, open_bench
from mcugen.verification.testbench import FLASH, MARK, Testbench, plan


@dataclass(frozen=True)
class TestbenchOptions(Options):
    flash: int = option(
        count,
        "BYTES",
        "The flash that the test may take beside the header. More holds more thresholds and records.",
        Group.COMMON,
        default=FLASH,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not FLASH <= self.flash <= limits.TESTBENCH_BYTES:
            raise McugenError(f"--flash takes {FLASH:,} to {limits.TESTBENCH_BYTES:,} bytes.")


@takes(TestbenchOptions)
def testbench(
    model: Model | files.PathLike, header: files.PathLike, path: files.PathLike | None = None, **options: Any
) -> Testbench:
    """Make a test of a header as it is on disk, and write it if `path` is given. Needs no C compiler."""
    flash, loaded, name = TestbenchOptions.read(options).flash, as_model(model), Path(header).name
    files.keep_kind(path, ".h")
    files.keep_apart([*files.paths_in(model), header], [path])
    split.require_includable(name)
    source = split.read(header)
    text = contracts.as_text(source)
    try:
        contract = contract_for(loaded, text)
    except McugenError as error:
        raise McugenError(f"{header} cannot be tested. {error}") from error
    with open_bench(contract, loaded, source, None) as bench:
        test = plan(bench, text, name, flash)
    if path is not None:
        if Path(path).is_file() and (old := files.read(path, 4096)) and MARK.encode() not in old:
            raise McugenError(f"{path} is not a testbench, so it was not replaced. Choose another name.")
        files.write(path, test.text)
    return test


vars(testbench)["__test__"] = False  # or pytest would collect it from a user's test file that imports it
