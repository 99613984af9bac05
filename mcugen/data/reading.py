"""From whatever the user names as data to a Table."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcugen.data import formats, joining, json_lines, page, pairs, regions, serial, workbook
from mcugen.data.concatenation import concatenate_stores
from mcugen.data.delimited import read_region
from mcugen.data.derived import with_derived
from mcugen.data.memory import read_memory
from mcugen.data.options import ReadOptions
from mcugen.data.store import Store
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.support.arrays import Integers
from mcugen.support.files import paths_in
from mcugen.support.progress import progress

Data = Any
"""A path ("-" is standard input), a list of paths, a Table, a data frame, a dict of columns or an array."""


class _Request(NamedTuple):
    options: ReadOptions
    wanted: Sequence[str]
    identifiers: Sequence[str]
    clock: str  # unless it is empty, the name of a column for a serial monitor's time stamps


def read_table(
    data: Data,
    options: ReadOptions = ReadOptions(),
    wanted: Sequence[str] = (),
    identifiers: Sequence[str] = (),
) -> Table:
    """Of several tables in a file, the one with the columns that `wanted` names is read.

    The columns in `identifiers` keep their text, however much it looks like a number.
    """
    if not isinstance(data, Table):
        data = _read_all(data, options, [*wanted, *options.derive], identifiers)
    return with_derived(data.with_missing(options.missing), options.derive)


def _read_all(data: Data, options: ReadOptions, wanted: Sequence[str], identifiers: Sequence[str]) -> Table:
    own_time, _, their_time = (options.on or "").partition("=")
    stores = _read(data, _Request(options, wanted, identifiers, own_time))
    if options.sheet is not None and all(store.row_word == "line" for store in stores):
        raise McugenError(f"--sheet is for workbooks, and {stores[0].source} is a text file.")
    if options.file_as is not None:
        stores = joining.with_file_names(stores, paths_in(data), options.file_as)
    if options.join is not None:
        their_time = their_time or own_time
        reference, *more = _read(
            options.join,
            _Request(ReadOptions(decimal=options.decimal), [their_time], identifiers, their_time),
        )
        if more:
            raise McugenError("--join takes one file.")
        stores = [joining.paired(store, reference, own_time, their_time) for store in stores]
    return concatenate_stores(stores)


def read_capture(text: str, source: str) -> tuple[Table, Integers]:
    """Whole lines from a serial port as a table, and the line on which each of its rows begins."""
    lines = replace(serial.undecorated(page.Page(source, lambda: [text])), capture=True)
    store = _read_pages([lines], _Request(ReadOptions(decimal="point"), (), (), ""), lambda _: None)
    return concatenate_stores([store]), store.lines()


def _read(data: Data, request: _Request) -> list[Store]:
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return [_read_file(os.fspath(path), request) for path in paths]
    return [read_memory(data, request.options.decimal, identifiers=request.identifiers)]


def _read_file(path: str, request: _Request) -> Store:
    source = "standard input" if path == "-" else path
    try:
        with ExitStack() as stack:
            file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if path == "-" or not file.seekable():  # it is read more than once
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            start = file.read(32)
            file.seek(0)
            formats.require_known_bytes(start, source)
            is_workbook = start.startswith(workbook.SIGNATURES)
            advance = stack.enter_context(progress(f"Reading {source}", None if is_workbook else size))
            if is_workbook:
                pages = workbook.sheets(file, source, request.options.sheet)
            else:
                stream = stack.enter_context(page.decoded(file))
                pages = [page.Page(source, lambda: page.file_texts(stream, source))]
            store = _read_pages(list(map(serial.undecorated, pages)), request, advance)
            return joining.with_clock(store, pages[0], request.clock) if request.clock else store
    except OSError as error:
        raise McugenError(f"Cannot read {source}: {error.strerror or error}.") from error


def _read_pages(pages: Sequence[page.Page], request: _Request, advance: Callable[[float], None]) -> Store:
    options = request.options
    if len(pages) == 1 and not pages[0].grid and (log := _read_log(pages[0], request.identifiers, advance)):
        regions.require_table(options.table, 1, log.source)
        return log
    return read_region(
        regions.choose(pages, request.wanted, options.table), options.decimal, request.identifiers, advance
    )


def _read_log(text: page.Page, identifiers: Sequence[str], advance: Callable[[float], None]) -> Store | None:
    """The readings, if each has its name beside it."""
    opening = text.opening()
    formats.require_known_text(opening, text.source)
    if names := json_lines.keys(opening.lines):
        return json_lines.read_json_lines(text, names, identifiers, advance)
    if labels := pairs.labels(opening.lines):
        return pairs.read_pairs(text, labels, identifiers, advance)
    return None
