"""Turn a table of sensor readings into one C header with a proven error bound.

Each verb's module is imported when it is first used, which keeps every command's start short.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mcugen.errors import McugenError, McugenWarning
from mcugen.version import VERSION as __version__

if TYPE_CHECKING:
    from mcugen.api.build import build
    from mcugen.api.calibrate import calibrate
    from mcugen.api.convert import from_layers, from_sklearn, import_model
    from mcugen.api.export import export
    from mcugen.api.inspect import inspect
    from mcugen.api.notebook import Model, load
    from mcugen.api.predict import predict
    from mcugen.api.testbench import testbench
    from mcugen.api.train import train
    from mcugen.api.verify import assert_verified, verify

_MODULES = {
    "Model": "api.notebook",
    "assert_verified": "api.verify",
    "build": "api.build",
    "calibrate": "api.calibrate",
    "export": "api.export",
    "from_layers": "api.convert",
    "from_sklearn": "api.convert",
    "import_model": "api.convert",
    "inspect": "api.inspect",
    "load": "api.notebook",
    "predict": "api.predict",
    "testbench": "api.testbench",
    "train": "api.train",
    "verify": "api.verify",
}
__all__ = [
    "McugenError",
    "McugenWarning",
    "Model",
    "__version__",
    "assert_verified",
    "build",
    "calibrate",
    "export",
    "from_layers",
    "from_sklearn",
    "import_model",
    "inspect",
    "load",
    "predict",
    "testbench",
    "train",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mcugen' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mcugen.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
