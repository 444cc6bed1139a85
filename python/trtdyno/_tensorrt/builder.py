"""A builder with its network and its parser."""

from collections.abc import Callable, Iterator
from typing import Any

from . import Record, callbacks, compat, hooks
from .config import RefusedError, make_config, mask_of


def _describe(tensor: Any) -> Record:
    return {
        "name": tensor.name,
        "dtype": tensor.dtype.name,
        "shape": compat.extents(tensor.shape) or [],
        "shape_tensor": tensor.is_network_input and tensor.is_shape_tensor,
    }


def _inputs(owner: Any) -> list[Any]:
    return [owner.get_input(index) for index in range(owner.num_inputs)]


def _outputs(owner: Any) -> list[Any]:
    return [owner.get_output(index) for index in range(owner.num_outputs)]


class Builder:
    def __init__(self, trt: Any, builder: Any, flags: list[str], logger: Any) -> None:
        self._trt = trt
        self._builder = builder
        self._network = builder.create_network(mask_of(trt.NetworkDefinitionCreationFlag, flags))
        self._parser = trt.OnnxParser(self._network, logger)
        self._config: Any = None
        self._timing_cache: Any = None

    def __del__(self) -> None:
        # TensorRT wants each object to go before the one that made it.
        self._config = self._timing_cache = self._parser = self._network = None

    def parse(self, model: memoryview, path: str, flags: dict[str, bool]) -> list[str]:
        for name, on in flags.items():
            flag = getattr(self._trt.OnnxParserFlag, name)
            (self._parser.set_flag if on else self._parser.clear_flag)(flag)
        if self._parser.parse(model, path):
            hooks.call("on_network", self._network)
            return []
        return compat.errors_of(self._parser)

    def supports_operator(self, name: str) -> bool:
        return bool(self._parser.supports_operator(name))

    def parsed_plugin_libraries(self) -> list[str]:
        return list(self._parser.get_used_vc_plugin_libraries())

    def load_plugin(self, path: str) -> bool:
        return self._builder.get_plugin_registry().load_library(path) is not None

    def ports(self) -> Record:
        return {
            "inputs": [_describe(tensor) for tensor in _inputs(self._network)],
            "outputs": [_describe(tensor) for tensor in _outputs(self._network)],
        }

    def _layers(self) -> Iterator[Any]:
        return (self._network.get_layer(index) for index in range(self._network.num_layers))

    def layers(self) -> list[Record]:
        return [
            {
                "name": layer.name,
                "type": layer.type.name,
                "inputs": ["" if tensor is None else tensor.name for tensor in _inputs(layer)],
                "outputs": [_describe(tensor) for tensor in _outputs(layer) if tensor is not None],
            }
            for layer in self._layers()
        ]

    def edit(self, edits: list[Record]) -> int | None:
        layers: dict[str, list[Any]] = {}
        places = {tensor.name: (tensor, None, 0) for tensor in _inputs(self._network)}
        for layer in self._layers():
            layers.setdefault(layer.name, []).append(layer)
            for index, tensor in enumerate(_outputs(layer)):
                if tensor is not None:
                    places[tensor.name] = (tensor, layer, index)
        for position, edit in enumerate(edits):
            action, target, arguments = edit["action"], edit["target"], edit["arguments"]
            if action == "mark_unfused_debug":
                done = self._network.mark_unfused_tensors_as_debug_tensors()
            elif action == "layer_precision":
                for layer in layers[target]:
                    layer.precision = getattr(self._trt.DataType, arguments[0])
                done = True
            else:
                done = self._edit_tensor(action, arguments, *places[target])
            if not done:
                return position
        return None

    def _edit_tensor(
        self, action: str, arguments: list[str], tensor: Any, producer: Any, index: int
    ) -> bool:
        if action == "range":
            return bool(tensor.set_dynamic_range(-float(arguments[0]), float(arguments[0])))
        if action == "tensor_formats":
            tensor.allowed_formats = mask_of(self._trt.TensorFormat, arguments)
        elif action != "tensor_type":
            # mark_output, unmark_output and mark_debug have these names in the bindings too.
            return getattr(self._network, action)(tensor) is not False
        elif tensor.is_network_input or tensor.is_network_output:
            tensor.dtype = getattr(self._trt.DataType, arguments[0])
        else:
            producer.set_output_type(index, getattr(self._trt.DataType, arguments[0]))
        return True

    def configure(self, settings: Record) -> str:
        try:
            self._config = make_config(self._trt, self._builder, settings)
        except RefusedError as refused:
            return str(refused)
        on_dla, devices = settings["on_dla"], self._trt.DeviceType
        for layer in self._layers() if on_dla else ():
            if layer.name in on_dla:
                device = devices.DLA if on_dla[layer.name] else devices.GPU
                self._config.set_device_type(layer, device)
        return ""

    def timing_cache_size(self, content: memoryview) -> int:
        cache = self._config.create_timing_cache(content)
        return 0 if cache is None else int(cache.serialize().nbytes)

    def use_timing_cache(self, content: memoryview) -> bool:
        cache = self._config.create_timing_cache(content)
        if cache is None or not self._config.set_timing_cache(cache, False):
            return False
        self._timing_cache = cache
        return True

    def build(self, on_step: Callable[[str, int, int], bool]) -> object:
        hooks.call("on_config", self._config)
        # The configuration does not keep its monitor alive.
        monitor = None
        if hasattr(self._trt, "IProgressMonitor"):
            monitor = callbacks.progress_monitor(self._trt, on_step)
            self._config.progress_monitor = monitor
        return self._builder.build_serialized_network(self._network, self._config)

    def timing_cache(self) -> object:
        return None if self._timing_cache is None else self._timing_cache.serialize()

    def combine_timing_cache(self, other: memoryview) -> tuple[object, bool]:
        combined = self._config.create_timing_cache(other)
        if self._timing_cache is None or combined is None:
            return None, False
        succeeded = bool(combined.combine(self._timing_cache, False))
        return combined.serialize(), succeeded
