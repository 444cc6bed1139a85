"""`import tensorrt` for tests: a release's real enums and signatures, on stand-in objects."""

import stand_in_builder as building
import stand_in_runtime as running
import tensorrt_bindings as real
from signatures import CheckedFactory

FACTORIES = {
    "Builder": building.Builder,
    "OnnxParser": building.OnnxParser,
    "OnnxParserRefitter": running.OnnxParserRefitter,
    "Refitter": running.Refitter,
    "Runtime": running.Runtime,
    "get_plugin_registry": building.IPluginRegistry,
    "init_libnvinfer_plugins": lambda *_: True,
}


def __getattr__(name):
    member = getattr(real, name)
    return CheckedFactory(real, name, FACTORIES[name]) if name in FACTORIES else member
