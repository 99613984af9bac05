"""Telling a file's format from its content, whatever it is called, and passing it to its reader."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.importers.lightgbm_text import read_lightgbm
from mcugen.importers.onnx_file import read_onnx
from mcugen.importers.options import ImportOptions
from mcugen.importers.skops_file import read_skops
from mcugen.importers.source import Source, explained
from mcugen.importers.tflite_file import read_tflite
from mcugen.importers.xgboost_json import read_xgboost
from mcugen.support import files

_TAKEN = "mcugen imports skops, ONNX and .tflite files, XGBoost's JSON and LightGBM's text."
_FROM_KERAS = 'Export it as .tflite, or with model.export("model.onnx", format="onnx").'
_FROM_XGBOOST = 'Save it with save_model("model.json").'
_FROM_PYTORCH = "Export it with torch.onnx.export, or pass its weights to mcugen.from_layers."

# Each format by how its files start.
_READERS: dict[bytes, tuple[str, Callable[[bytes, Path, ImportOptions], Source]]] = {
    rb"PK\x03\x04": ("a skops", lambda content, path, _: read_skops(content, path)),
    rb"....TFL3": ("a .tflite", lambda content, _, options: read_tflite(content, options)),
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": ("an ONNX", read_onnx),  # its version, then a field
    rb'\s*\{\s*"learner"': ("an XGBoost", lambda content, *_: read_xgboost(content)),
    rb"(\xef\xbb\xbf)?tree\r?\n": ("a LightGBM", lambda content, *_: read_lightgbm(content)),
}
_OTHERS = {
    rb"\x89HDF": f"an HDF5 file, as Keras writes them. {_FROM_KERAS}",
    rb"\{[LUi]": f"in XGBoost's binary JSON. {_FROM_XGBOOST}",
    rb"binf": f"in XGBoost's old binary format. {_FROM_XGBOOST}",
    rb'booster\[0\]|0:(\[|leaf)|\s*\[\s*\{\s*"nodeid"': f"a dump of XGBoost's trees. {_FROM_XGBOOST}",
    rb'\s*\{\s*"name":\s*"tree"': 'a dump of LightGBM\'s trees. Save it with save_model("model.txt").',
    rb'\s*\{\s*"format":\s*\d': "already an mcugen model file. Pass it to mcugen export.",
    rb"\x80\x02\x8a\x0a": f"a PyTorch checkpoint, which is a pickle. {_FROM_PYTORCH}",
    rb'....\0\0\0\0\{"': f"a safetensors file, which holds weights and no network. {_FROM_PYTORCH}",
    rb"\x93NUMPY": "a NumPy array. Pass weights to mcugen.from_layers.",
}
# Zip archives, by how the name of one of their members ends.
_ARCHIVES = {
    "model.weights.h5": f"a Keras file. {_FROM_KERAS}",
    "data.pkl": f"a PyTorch checkpoint, which holds a pickle. {_FROM_PYTORCH}",
    "workbook.xml": "a workbook. Give readings with --data, and a model before it.",
}
# Every pickle protocol, then the compressors that joblib offers.
_PICKLE_STARTS = (
    *(b"\x80", b"ccopy_reg\n"),
    *(b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"]\0\0", b'\x04"M\x18'),
)


def read_source(path: Path, options: ImportOptions) -> Source:
    content = files.read(path, limits.IMPORT_BYTES)
    limits.check(len(content), limits.IMPORT_BYTES, "bytes in a file to import")
    for start, (kind, read) in _READERS.items():
        if re.match(start, content, re.DOTALL):
            with explained(f"{path} starts as {kind} file does, but is truncated or damaged"):
                _refuse_other_archives(path, content)
                with np.errstate(all="ignore"):  # the Model refuses a number that is not finite
                    return read(content, path, options)
    raise _refusal(path, content)


def _refuse_other_archives(path: Path, content: bytes) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.namelist()
    if "schema.json" not in members:
        kinds = (kind for end, kind in _ARCHIVES.items() if any(name.endswith(end) for name in members))
        raise McugenError(f"{path} is {next(kinds, f'a zip archive, but no skops file. {_TAKEN}')}")


def _refusal(path: Path, content: bytes) -> McugenError:
    for start, kind in _OTHERS.items():
        if re.match(start, content, re.DOTALL):
            return McugenError(f"{path} is {kind}")
    if content.startswith(_PICKLE_STARTS):
        return McugenError(
            f"{path} looks like a pickle or joblib file, which mcugen never opens: loading one can run any "
            "code. If you trust it, convert it where it was made, with skops installed:\n\n"
            + conversion_lines(path)
        )
    return McugenError(f"{path} is {'in an unknown format' if content else 'empty'}. {_TAKEN}")


def conversion_lines(path: Path) -> str:
    """The Python that turns a pickle into a skops file."""
    result = path.with_suffix(".converted.skops" if path.suffix == ".skops" else ".skops")
    return f"    import joblib, skops.io\n    skops.io.dump(joblib.load({str(path)!r}), {str(result)!r})"
