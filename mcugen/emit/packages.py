"""A header as a package for a build system: a folder or a .zip that replaces only mcugen's own files."""

import hashlib
import io
import math
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from mcugen.emit.header import Header
from mcugen.emit.interface import interface
from mcugen.errors import McugenError
from mcugen.model import Trees
from mcugen.spec import contract as contracts
from mcugen.spec.design import FixedDesign
from mcugen.support.templating import render

# Each kind's files beside the header, and their templates.
_LAYOUTS = {
    "arduino": {
        "library.properties": "library.properties.j2",
        "library.json": "library.json.j2",
        "examples/Predict/Predict.ino": "sketch.ino.j2",
        "examples/Capture/Capture.ino": "capture.ino.j2",
        "examples/Testbench/Testbench.ino": "testbench.ino.j2",
    },
    "cmake": {
        "CMakeLists.txt": "CMakeLists.txt.j2",
        "zephyr/module.yml": "zephyr_module.yml.j2",
        "zephyr/CMakeLists.txt": "zephyr_CMakeLists.txt.j2",
    },
}

_LABEL = re.compile(r"[^\W\d][\w ()/%.-]{0,60}")
_RECORD = "mcugen-files.txt"
_SEAL = b"mcugen "
_SEAL_BYTES = len(_SEAL) + 64 + 1

# A package's folder is searched before the system's, so its header would hide one of the same name.
_SYSTEM_HEADERS = frozenset(
    """alloca assert complex ctype endian errno features fenv float inttypes limits locale math memory setjmp
    signal stdarg stdbool stddef stdint stdio stdlib string strings time unistd wchar""".split()  # noqa: SIM905
)
_CMAKE_TARGETS = ("all", "clean", "help", "install", "m")


def contents(header: Header, kind: str, destination: Path) -> dict[Path, str | bytes]:
    """The files of the package, for `files.write_all`. Refuses if writing them would lose work."""
    if destination.suffix == ".h":
        raise McugenError(f"With --as, -o names a folder or a .zip, such as {destination.with_suffix('')}.")
    members = members_of(header, kind)
    if destination.suffix.lower() == ".zip":
        if destination.exists() and not (destination.is_file() and _is_sealed(destination.read_bytes())):
            raise _in_the_way([destination])
        return {destination: _archive(header.name, members)}
    _require_replaceable(destination, members)
    return {destination / path: content for path, content in members.items()}


def members_of(header: Header, kind: str) -> dict[str, bytes]:
    """By their paths in the package."""
    _require_free_name(header.name, kind)
    members = {path: content.encode() for path, content in _rendered(header, kind).items()}
    return members | {_RECORD: _record(members)}


def header_at(destination: Path, name: str) -> str:
    """The text of the header in an earlier package, which `contents` has found to be mcugen's own."""
    if not destination.is_file():
        return contracts.as_text(_on_disk(destination / "src" / f"{name}.h"))
    with zipfile.ZipFile(destination) as archive:
        headers = [
            archive.read(path)
            for path in archive.namelist()
            if path.split("/")[1] == "src" and path.endswith(".h")
        ]
    return contracts.as_text(headers[0])


def _require_free_name(name: str, kind: str) -> None:
    if name.lower() in _SYSTEM_HEADERS:
        reason = f"its header would hide the C library's <{name.lower()}.h>"
    elif kind == "arduino" and name.lower().startswith("arduino"):
        reason = "Arduino keeps names that start with its own"
    elif kind == "cmake" and name in _CMAKE_TARGETS:
        reason = "CMake has another use for that target name"
    else:
        return
    raise McugenError(f"A package cannot be called {name!r}: {reason}. Choose another with --name.")


def _rendered(header: Header, kind: str) -> dict[str, str]:
    design = header.design
    finest = (
        [float(field.step) for field in design.outputs]
        if isinstance(design, FixedDesign)
        else design.tolerances
    )
    context = {
        **interface(design),
        "decimals": [max(0, math.ceil(-math.log10(size or 1))) for size in finest],
        "sentence": _sentence(header),
        # A label that the reader takes back as the column's name.
        "printed": [
            each.name if _LABEL.fullmatch(each.name) else each.word
            for each in header.contract.samples or design.inputs
        ],
    }
    files = {path: render(f"packages/{template}", **context) for path, template in _LAYOUTS[kind].items()}
    if kind == "arduino":
        # Here, since they bring in the simulators and the reader of tables, which no other export needs.
        from mcugen.verification import testbench
        from mcugen.verification.examine import open_bench

        trees = isinstance(design.model.body, Trees)
        with open_bench(header.contract, design.model, header.whole.encode(), None) as bench:
            test = testbench.plan(bench, header.whole, f"{header.name}.h", design if trees else None)
        files[f"examples/Testbench/{header.name}_test.h"] = test.text
    source = {f"src/{header.name}.c": header.source} if header.source else {}
    return {f"src/{header.name}.h": header.text, **source, **files}


def _sentence(header: Header) -> str:
    """In the columns' identifiers, which mean nothing to JSON, a properties file or the IDE's HTML."""
    outputs, inputs = (
        ", ".join(field.word for field in fields[:6]) + (" and more" if len(fields) > 6 else "")
        for fields in (header.design.outputs, header.design.inputs)
    )
    kind = "fixed point" if isinstance(header.design, FixedDesign) else "float"
    return f"Predicts {outputs} from {inputs}, in {kind}."


def _archive(name: str, members: Mapping[str, bytes]) -> bytes:
    """Stored, since zlib's output differs between builds. The seal takes the place of the comment."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(_SEAL_BYTES)
        folders = {f"{folder.as_posix()}/" for path in members for folder in Path(name, path).parents[:-1]}
        entries = dict.fromkeys(folders, b"") | {f"{name}/{path}": data for path, data in members.items()}
        for path in sorted(entries):  # the Arduino IDE 1.8 needs each folder listed before its files
            entry = zipfile.ZipInfo(path)
            entry.create_system = 3  # Unix, on every host
            entry.external_attr = (0o40755 if path in folders else 0o100644) << 16
            archive.writestr(entry, entries[path])
    return _sealed(buffer.getvalue()[:-_SEAL_BYTES])


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _sealed(data: bytes) -> bytes:
    """With its own digest at the end, by which a later export knows it for mcugen's, and unedited."""
    return data + _SEAL + _digest(data) + b"\n"


def _is_sealed(data: bytes) -> bool:
    return data == _sealed(data[:-_SEAL_BYTES])


def _record(members: Mapping[str, bytes]) -> bytes:
    lines = [
        b"# What mcugen wrote here. It replaces a file only while the file's SHA-256 is the one below.\n"
    ]
    lines += [b"%s  %s\n" % (_digest(content), path.encode()) for path, content in members.items()]
    return _sealed(b"".join(lines))


def _on_disk(path: Path) -> bytes:
    """Git changes line ends on Windows, which is no edit."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def _require_replaceable(destination: Path, members: Mapping[str, bytes]) -> None:
    record = _on_disk(destination / _RECORD)
    written: dict[str, bytes] = {}
    if _is_sealed(record):
        lines = (line.partition(b"  ") for line in record.splitlines()[1:-1])
        written = {path.decode(errors="replace"): digest for digest, _, path in lines}
        written[_RECORD] = _digest(record)
    folders = {destination / folder for path in members for folder in Path(path).parents}
    blocked = sorted(folder for folder in folders if folder.exists() and not folder.is_dir())
    blocked += [
        destination / path
        for path, content in members.items()
        if (destination / path).exists()
        and _digest(_on_disk(destination / path)) not in (written.get(path), _digest(content))
    ]
    if blocked:
        raise _in_the_way(blocked)
    # A header left under an earlier name would go on compiling, with the earlier model in it.
    if stale := [path for path in written if path not in members and (destination / path).exists()]:
        raise McugenError(
            f"{destination} holds a package of another name or kind, "
            f"whose {', '.join(stale)} would be left stale. "
            "Nothing was written. Delete that, or export to another place."
        )


def _in_the_way(paths: list[Path]) -> McugenError:
    it = "it" if len(paths) == 1 else "them"
    return McugenError(
        f"This would replace {', '.join(map(str, paths))}, which mcugen did not write or which was edited. "
        f"Nothing was written. Move or delete {it}, or export to another place."
    )
