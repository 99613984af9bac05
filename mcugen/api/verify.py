"""`verify`: does this header, as it is on disk, keep its promises?"""

from pathlib import Path
from typing import Any

from mcugen.api.testbench import design_of_trees
from mcugen.board.listening import FirmwareOptions, transcript_of
from mcugen.data import Data, ReadOptions, read_table
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.report import verdicts
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.support import files
from mcugen.support.options import takes
from mcugen.verification import on_board
from mcugen.verification.examine import examine_file
from mcugen.verification.options import VerifyOptions
from mcugen.verification.result import Verification

OPTIONS = (VerifyOptions, FirmwareOptions, ReadOptions)


@takes(*OPTIONS)
def verify(
    model: Model | files.PathLike,
    header: files.PathLike,
    data: Data | None = None,
    **options: Any,
) -> Verification:
    """Compile a header and compare it with Python. A failure is in the result; a missing tool is an error.

    The options are those of `mcugen verify`.
    """
    if not files.paths_in(header):
        raise McugenError("verify takes the path of a header's file. Write it first, with export's path.")
    junit = VerifyOptions.read({"junit": options.get("junit")}).junit
    inputs = (model, header, data, options.get("join"), options.get("log"))
    files.keep_apart([path for each in inputs for path in files.paths_in(each)], [junit])
    try:
        loaded, checking = as_model(model), VerifyOptions.read(options)
        checking.require_suitable(loaded)
        wanted = [*loaded.reading_names, *loaded.output_names]
        units = [loaded.fleet.unit] if loaded.fleet else []
        table = None if data is None else read_table(data, ReadOptions.read(options), wanted, units)
        source, firmware = split.read(header), FirmwareOptions.read(options)
        text = contracts.as_text(source)
        transcript = transcript_of(firmware, contracts.prefix_in(text))
        result = examine_file(loaded, source, str(header), table, checking)
        if transcript and result.contract:
            design = design_of_trees(loaded, text)
            on_board.judge(result, source, design, transcript, str(firmware.port or firmware.log))
    except McugenError as error:
        if junit:  # or an older report would still say that all is well
            files.write(junit, verdicts.junit([Verification(str(header))], str(error)))
        raise
    if junit:
        files.write(junit, verdicts.junit([result]))
    return result


@takes(*OPTIONS)
def assert_verified(
    model: Model | files.PathLike,
    header: files.PathLike,
    data: Data | None = None,
    **options: Any,
) -> None:
    """For a test suite: `verify`, raising AssertionError with the reasons if it fails."""
    __tracebackhide__ = True  # pytest then points at the caller
    result = verify(model, header, data, **options)
    if not result.passed:
        raise AssertionError("\n".join([f"{Path(header)} failed verification.", *result.failures]))
