"""TensorRT's runtime: ONNX Runtime on the stand-in CUDA driver's memory, which is the host's."""

import ctypes
import json
import os

import numpy as np
import onnx
import onnxruntime
import tensorrt_bindings as real
from signatures import StandIn
from stand_in_builder import HEADER_SIZE, IHostMemory, ITensor, OnnxParser

CUDA = ctypes.CDLL(os.environ["TRTDYNO_CUDA"])
FLOAT, INPUT, OUTPUT = real.DataType.FLOAT, real.TensorIOMode.INPUT, real.TensorIOMode.OUTPUT


def require_context():
    context = ctypes.c_void_p()
    CUDA.cuCtxGetCurrent(ctypes.byref(context))
    if not context:
        os.abort()


def numpy_type(tensor):
    return {"FLOAT": "f4", "HALF": "f2", "INT32": "i4", "INT64": "i8"}[tensor.dtype.name]


class IExecutionContext(StandIn):
    active_optimization_profile, profiler, listener = 0, None, None

    def __init__(self, engine):
        require_context()
        self.engine, self.shapes, self.addresses, self.allocators = engine, {}, {}, {}
        model = onnx.ModelProto()
        model.CopyFrom(engine.model)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in engine.debug)
        for port in model.graph.output:
            port.ClearField("type")
        self.session = onnxruntime.InferenceSession(model.SerializeToString())

    def __del__(self):
        require_context()

    def set_input_shape(self, name, shape):
        self.shapes[name] = shape
        return True

    def set_tensor_address(self, name, address):
        self.addresses[name] = address
        return True

    def set_output_allocator(self, name, allocator):
        self.allocators[name] = allocator
        return True

    def set_debug_listener(self, listener):
        self.listener = listener
        return True

    def run(self, *, for_shapes=False):
        inputs = {}
        for port in self.session.get_inputs():
            tensor = self.engine.tensors[port.name]
            array = np.zeros(self.shapes[port.name], numpy_type(tensor))
            if tensor.is_shape_tensor or not for_shapes:
                ctypes.memmove(array.ctypes.data, self.addresses[port.name], array.nbytes)
            inputs[port.name] = array.astype("i8") if port.type == "tensor(int64)" else array
        names = [port.name for port in self.session.get_outputs()]
        return dict(zip(names, self.session.run(None, inputs), strict=True))

    def get_tensor_shape(self, name):
        if name in self.engine.data_dependent:
            return self.engine.tensors[name].shape
        return self.run(for_shapes=True)[name].shape

    def execute_async_v3(self, stream):
        require_context()
        for name, array in self.run().items():
            shape = real.Dims(array.shape)
            if name in self.engine.debug:
                where = (array.ctypes.data, real.TensorLocation.HOST)
                if self.listener:
                    self.listener.process_debug_tensor(*where, FLOAT, shape, name, stream)
                continue
            output = array.astype(numpy_type(self.engine.tensors[name]), order="C")
            address = self.addresses[name]
            if allocator := self.allocators.get(name):
                address = allocator.reallocate_output(name, 0, output.nbytes, 256)
                allocator.notify_shape(name, shape)
            ctypes.memmove(address, output.ctypes.data, output.nbytes)
        for node in self.engine.model.graph.node if self.profiler else ():
            self.profiler.report_layer_time(node.name, 0.25)
        return True


class EngineInspector(StandIn):
    def __init__(self, graph):
        self.layers = [{"Name": node.name, "LayerType": node.op_type} for node in graph.node]

    def get_engine_information(self, _format):
        return json.dumps({"Layers": self.layers})


class ICudaEngine(StandIn):
    device_memory_size = device_memory_size_v2 = 4096

    def __init__(self, plan):
        require_context()
        self.plan, self.model = plan, onnx.load_from_string(plan[HEADER_SIZE:])
        graph, settings = self.model.graph, json.loads(self.model.doc_string)
        self.debug, self.profiles, flags = (
            settings["debug"],
            settings["profiles"],
            settings["flags"],
        )
        self.tensors = {port.name: ITensor(port, graph) for port in (*graph.input, *graph.output)}
        self.data_dependent = [node.output[0] for node in graph.node if node.op_type == "NonZero"]
        self.num_io_tensors = len(self.tensors)
        self.num_optimization_profiles = max(len(self.profiles), 1)
        self.stripped = "STRIP_PLAN" in flags
        self.refittable = self.stripped or "REFIT" in flags
        self.streamable_weights_size = 1000 * ("WEIGHT_STREAMING" in flags)

    def __del__(self):
        require_context()

    def get_tensor_name(self, index):
        return list(self.tensors)[index]

    def get_tensor_shape(self, name):
        return self.tensors[name].shape

    def get_tensor_dtype(self, name):
        return self.tensors[name].dtype

    def get_tensor_mode(self, name):
        return INPUT if self.tensors[name].is_network_input else OUTPUT

    def is_shape_inference_io(self, name):
        return self.tensors[name].is_shape_tensor

    def get_tensor_location(self, name):
        on_host = self.is_shape_inference_io(name)
        return real.TensorLocation.HOST if on_host else real.TensorLocation.DEVICE

    def get_tensor_format(self, *_):
        return real.TensorFormat.LINEAR

    def get_tensor_vectorized_dim(self, *_):
        return 0

    def get_tensor_components_per_element(self, *_):
        return 1

    def get_tensor_profile_shape(self, name, profile):
        return [real.Dims(corner) for corner in self.profiles[profile][name]]

    def get_tensor_profile_values(self, profile, name):
        return self.profiles[profile][name]

    get_profile_shape_input = get_tensor_profile_values

    def get_weight_streaming_automatic_budget(self):
        return 600

    def create_engine_inspector(self):
        return EngineInspector(self.model.graph)

    def create_execution_context(self):
        return IExecutionContext(self)

    def serialize(self):
        return IHostMemory(self.plan)


class Refitter(StandIn):
    def __init__(self, engine, _logger):
        self.engine = engine

    def get_all_weights(self):
        return [weight.name for weight in self.engine.model.graph.initializer]

    def get_missing_weights(self):
        return self.get_all_weights() if self.engine.stripped else []


class OnnxParserRefitter(OnnxParser):
    def __init__(self, refitter, _logger):
        self.weights = refitter.engine.model.graph.initializer

    def refit_from_bytes(self, content, _path):
        given = onnx.load_from_string(bytes(content)).graph.initializer
        if [weight.dims for weight in given] != [weight.dims for weight in self.weights]:
            return False
        del self.weights[:]
        self.weights.extend(given)
        return True


class Runtime(StandIn):
    num_DLA_cores = 2

    def __init__(self, _logger):
        pass

    def load_runtime(self, _path):
        return self

    def deserialize_cuda_engine(self, plan):
        return ICudaEngine(bytes(plan))
