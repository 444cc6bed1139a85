"""TensorRT's builder, whose plan is the ONNX model with the settings that matter to a runtime."""

import json
import os

import onnx
import tensorrt_bindings as real
from signatures import StandIn

HEADER_SIZE = 32
TYPES = {1: "FLOAT", 6: "INT32", 7: "INT64", 9: "BOOL", 10: "HALF"}


class IHostMemory(bytes):
    nbytes = property(len)


class ITensor(StandIn):
    def __init__(self, value, graph):
        described = value.type.tensor_type
        self.name = value.name
        self.dtype = getattr(real.DataType, TYPES[described.elem_type], real.DataType.INT32)
        self.shape = [dimension.dim_value or -1 for dimension in described.shape.dim]
        self.is_network_input = value.name in [port.name for port in graph.input]
        self.is_network_output = value.name in [port.name for port in graph.output]
        reshapes = (node for node in graph.node if node.op_type == "Reshape")
        self.is_shape_tensor = any(node.input[1] == value.name for node in reshapes)


class WithTensors(StandIn):
    num_inputs = property(lambda self: len(self.inputs))
    num_outputs = property(lambda self: len(self.outputs))

    def get_input(self, index):
        return self.inputs[index]

    def get_output(self, index):
        return self.outputs[index]


class ILayer(WithTensors):
    type = real.LayerType.UNARY

    def __init__(self, node, tensors):
        self.name = node.name
        self.inputs = [tensors.get(name) for name in node.input]
        self.outputs = [tensors[name] for name in node.output]


class INetworkDefinition(WithTensors):
    num_layers = property(lambda self: len(self.layers))

    def read(self, model):
        self.model = onnx.shape_inference.infer_shapes(model)
        graph = self.model.graph
        values = (*graph.value_info, *graph.input, *graph.output)
        tensors = {value.name: ITensor(value, graph) for value in values}
        self.inputs = [tensors[value.name] for value in graph.input]
        self.outputs = [tensors[value.name] for value in graph.output]
        self.layers = [ILayer(node, tensors) for node in graph.node]
        self.debug = []

    def get_layer(self, index):
        return self.layers[index]

    def mark_output(self, tensor):
        self.outputs.append(tensor)

    def unmark_output(self, tensor):
        self.outputs.remove(tensor)

    def mark_debug(self, tensor):
        self.debug.append(tensor.name)
        return True


class ParserError(StandIn):
    def desc(self):
        return "the stand-in refuses this"


class OnnxParser(StandIn):
    num_errors = 1

    def __init__(self, network, _logger):
        self.network = network

    def parse(self, content, _path):
        self.network.read(onnx.load_from_string(bytes(content)))
        return "refused" not in [tensor.name for tensor in self.network.outputs]

    def get_error(self, _index):
        return ParserError()

    def get_used_vc_plugin_libraries(self):
        return ["libnvinfer_vc_plugin.so"]


class IOptimizationProfile(StandIn):
    def __init__(self):
        self.ranges = {}

    def set_shape(self, name, *corners):
        self.ranges[name] = corners

    set_shape_input = set_shape


class ITimingCache(StandIn):
    def __init__(self, content):
        self.content = bytes(content) or b"timings" * 9

    def serialize(self):
        return IHostMemory(self.content)


class IBuilderConfig(StandIn):
    progress_monitor = None

    def __init__(self):
        self.set_flags, self.profiles = [], []

    def set_flag(self, flag):
        self.set_flags.append(flag.name)

    def get_tactic_sources(self):
        return 0

    def add_optimization_profile(self, profile):
        self.profiles.append(profile.ranges)
        return len(self.profiles) - 1

    def create_timing_cache(self, content):
        return ITimingCache(content)


class IPluginRegistry(StandIn):
    def get_creator(self, name, *_):
        return self if name == os.environ.get("STAND_IN_PLUGIN") else None

    get_plugin_creator = get_creator


class Builder(StandIn):
    def __init__(self, logger):
        logger.log(real.ILogger.Severity.INFO, "a stand-in")

    def create_network(self, _flags):
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def get_plugin_registry(self):
        return IPluginRegistry()

    def build_serialized_network(self, network, config):
        if monitor := config.progress_monitor:
            monitor.phase_start("building", None, 1)
            monitor.step_complete("building", 0)
            monitor.phase_finish("building")
        model = network.model
        del model.graph.output[:]
        for tensor in network.outputs:
            kind = next(code for code, name in reversed(TYPES.items()) if name == tensor.dtype.name)
            shape = [None if extent < 0 else extent for extent in tensor.shape]
            model.graph.output.append(onnx.helper.make_tensor_value_info(tensor.name, kind, shape))
        for weight in model.graph.initializer if "STRIP_PLAN" in config.set_flags else ():
            weight.raw_data = bytes(len(weight.raw_data))
        settings = {"flags": config.set_flags, "profiles": config.profiles, "debug": network.debug}
        model.doc_string = json.dumps(settings)
        return IHostMemory(b"ftrt".ljust(HEADER_SIZE, b"\0") + model.SerializeToString())
