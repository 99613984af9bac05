"""Export the headers in models/ again: `make examples`.

The model files are not trained again, since a fit's last digits differ between machines.
"""

from pathlib import Path
from typing import Any

import mcugen

MODELS = Path(__file__).parent / "models"

#: Each header's model file, and its export options.
HEADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "co_float.h": ("co.json", {}),
    "co_fixed.h": ("co.json", {"fixed": True}),
    "ntc.h": ("ntc.json", {"fixed": True, "output": {"celsius": 0.01}}),
    "fan.h": ("fan.json", {"fixed": True, "labels": True}),
    "co_network.h": ("co_network.json", {"fixed": True, "portable": True}),
    "fan_forest.h": ("fan_forest.json", {"fixed": True, "integer_only": True}),
    "co_trimmed.h": ("co.json", {"integer_only": True, "trim": True, "mcu": "uno"}),
    "wand.h": ("wand.json", {"integer_only": True, "portable": True}),
    "ntc_alarm.h": (
        "ntc.json",
        {"split": True, "threshold": {"hot": 60}, "inverse": True, "tolerance": 0.02},
    ),
    "scale.h": ("../../firmware/arduino-uno-scale/weight.json", {"integer_only": True, "mcu": "cortex-m0"}),
}


def export_all(folder: Path) -> None:
    for header, (model, options) in HEADERS.items():
        mcugen.export(MODELS / model, folder / header, **options)


if __name__ == "__main__":
    export_all(MODELS)
