"""Every difference between the bindings of the releases that the driver serves."""

import math
from typing import Any

from . import Record

ENUMS = (
    "BuilderFlag",
    "ComputeCapability",
    "DataType",
    "HardwareCompatibilityLevel",
    "MemoryPoolType",
    "NetworkDefinitionCreationFlag",
    "OnnxParserFlag",
    "PreviewFeature",
    "RuntimePlatform",
    "TacticSource",
    "TensorFormat",
)
NUMBERS = (
    "avg_timing_iterations",
    "l2_limit_for_tiling",
    "max_aux_streams",
    "max_num_tactics",
    "tiling_optimization_level",
)


def offer(trt: Any) -> Record:
    return {
        "enums": {
            name: list(getattr(trt, name).__members__) for name in ENUMS if hasattr(trt, name)
        },
        "optimization_level": hasattr(trt.IBuilderConfig, "builder_optimization_level"),
        "progress": hasattr(trt, "IProgressMonitor"),
        "debug_tensors": hasattr(trt.INetworkDefinition, "mark_debug"),
        "debug_unfused": hasattr(trt.INetworkDefinition, "mark_unfused_tensors_as_debug_tensors"),
        "dynamic_plugins": hasattr(trt.IPluginRegistry, "load_library"),
        "host_code": hasattr(trt.Runtime, "engine_host_code_allowed"),
        "runtime_cache": has_runtime_cache(trt),
        "numbers": [name for name in NUMBERS if hasattr(trt.IBuilderConfig, name)],
        "refits_from_onnx": hasattr(trt, "OnnxParserRefitter"),
        "weight_budget": hasattr(trt.ICudaEngine, "weight_streaming_budget_v2"),
    }


def has_runtime_cache(trt: Any) -> bool:
    return hasattr(trt, "IRuntimeCache")


def extents(dims: Any) -> list[int] | None:
    """None for the invalid dimensions with which TensorRT reports an error."""
    try:
        return list(dims)
    except ValueError:
        return None


def errors_of(parser: Any) -> list[str]:
    """Of a parser that has failed."""
    errors = [parser.get_error(index) for index in range(parser.num_errors)]
    return [error.desc() for error in errors] or ["no reason given"]


def find_plugin(registry: Any, name: str) -> object:
    look_up = getattr(registry, "get_creator", None) or registry.get_plugin_creator
    return look_up(name, "1")


def activation_bytes(engine: Any) -> int:
    if hasattr(engine, "device_memory_size_v2"):
        return int(engine.device_memory_size_v2)
    return int(engine.device_memory_size)


def shape_values(engine: Any, name: str, profile: int) -> list[list[int]] | None:
    """None where release 8 cuts them short: it gives one value for each of the tensor's axes."""
    look_up = getattr(engine, "get_tensor_profile_values", None) or engine.get_profile_shape_input
    corners = [list(values) for values in look_up(profile, name)]
    count = math.prod(engine.get_tensor_shape(name))
    return corners if [len(values) for values in corners] == [count] * 3 else None


def for_profile(getter: Any, name: str, profile: int) -> Any:
    """Release 8.5 cannot be asked for a tensor's format by profile."""
    try:
        return getter(name, profile)
    except TypeError:
        return getter(name)


def may_capture(context: Any, stream: int) -> bool:
    return not hasattr(context, "is_stream_capturable") or context.is_stream_capturable(stream)


def set_debug_state(context: Any, on: bool) -> None:
    if hasattr(context, "set_all_tensors_debug_state"):
        context.set_all_tensors_debug_state(on)
    if on and hasattr(context, "unfused_tensors_debug_state"):
        context.unfused_tensors_debug_state = True
