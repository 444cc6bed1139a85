"""From BuilderSettings to a builder configuration."""

from typing import Any

from . import Record


class RefusedError(Exception):
    """TensorRT refused the setting that the message names."""


def mask_of(enum: Any, names: list[str]) -> int:
    return sum({1 << int(getattr(enum, name)) for name in names})


def _add_profile(builder: Any, config: Any, entries: list[Record]) -> None:
    profile = builder.create_optimization_profile()
    try:
        for entry in entries:
            set_range = profile.set_shape_input if entry["values"] else profile.set_shape
            set_range(entry["input"], *(entry["range"][key] for key in ("min", "opt", "max")))
    except (RuntimeError, TypeError, ValueError) as error:
        raise RefusedError("a profile") from error
    if config.add_optimization_profile(profile) < 0:
        raise RefusedError("a profile")


def _set_tactic_sources(trt: Any, config: Any, changes: dict[str, bool]) -> None:
    wanted = mask_of(trt.TacticSource, [name for name, on in changes.items() if on])
    others = config.get_tactic_sources() & ~mask_of(trt.TacticSource, list(changes))
    if not config.set_tactic_sources(others | wanted):
        raise RefusedError("--tactic-source")


def _set_target_gpus(trt: Any, config: Any, targets: list[str]) -> None:
    config.num_compute_capabilities = len(targets)
    for index, name in enumerate(targets):
        if not config.set_compute_capability(getattr(trt.ComputeCapability, name), index):
            raise RefusedError("--target-gpu")


def _set_unchecked(trt: Any, config: Any, settings: Record) -> None:
    for name, on in settings["flags"]:
        (config.set_flag if on else config.clear_flag)(getattr(trt.BuilderFlag, name))
    for name, limit in settings["memory_pools"].items():
        config.set_memory_pool_limit(getattr(trt.MemoryPoolType, name), limit)
    for name, on in settings["preview_features"].items():
        config.set_preview_feature(getattr(trt.PreviewFeature, name), on)
    config.profiling_verbosity = getattr(trt.ProfilingVerbosity, settings["profiling_verbosity"])
    if settings["optimization_level"] is not None:
        config.builder_optimization_level = settings["optimization_level"]
    if level := settings["hardware_compatibility"]:
        config.hardware_compatibility_level = getattr(trt.HardwareCompatibilityLevel, level)
    for name, number in settings["numbers"].items():
        is_level = name == "tiling_optimization_level"
        setattr(config, name, trt.TilingOptimizationLevel(number) if is_level else number)
    if platform := settings["runtime_platform"]:
        config.runtime_platform = getattr(trt.RuntimePlatform, platform)
    if libraries := settings["embedded_plugins"]:
        config.plugins_to_serialize = libraries
    if settings["dla_core"] is not None:
        config.default_device_type = trt.DeviceType.DLA
        config.DLA_core = settings["dla_core"]


def make_config(trt: Any, builder: Any, settings: Record) -> Any:
    config = builder.create_builder_config()
    _set_unchecked(trt, config, settings)
    if settings["tactic_sources"]:
        _set_tactic_sources(trt, config, settings["tactic_sources"])
    if settings["compute_capabilities"]:
        _set_target_gpus(trt, config, settings["compute_capabilities"])
    for entries in settings["profiles"]:
        _add_profile(builder, config, entries)
    return config
