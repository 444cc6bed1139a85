"""Published weights from Hugging Face, put into ONNX graphs without PyTorch."""

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from support import save_model

IMAGES = "(float[batch,3,224,224] input) => (float[batch,1000] logits)"


def download(repository, name):
    try:
        return hf_hub_download(repository, name)
    except OSError as error:
        pytest.skip(f"{repository} cannot be downloaded: {error}")


class Writer:
    def __init__(self, repository):
        self.trained = load_file(download(repository, "model.safetensors"))
        self.weights = {}
        self.lines = []

    def op(self, operator, *operands):
        """An operand is a value's name or a constant."""
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                self.weights[f"w{len(self.weights)}"] = np.asarray(operand)
            names.append(operand if isinstance(operand, str) else f"w{len(self.weights) - 1}")
        self.lines.append(f"v{len(self.lines)} = {operator}({', '.join(names)})")
        return f"v{len(self.lines) - 1}"

    def pair(self, layer):
        return self.trained[f"{layer}.weight"], self.trained[f"{layer}.bias"]

    def save(self, path, features, classifier):
        self.op("Gemm <transB = 1>", features, *self.pair(classifier))
        self.lines[-1] = "logits =" + self.lines[-1].partition("=")[2]
        return save_model(path, f"{IMAGES} {{ {' '.join(self.lines)} }}", self.weights, opset=17)


def resnet(path, depth):
    net = Writer(f"timm/resnet{depth}.a1_in1k")

    def conv(value, layer, norm, stride=1):
        gain, shift = net.pair(norm)
        gain = gain / np.sqrt(net.trained[f"{norm}.running_var"] + np.float32(1e-5))
        weights = net.trained[f"{layer}.weight"] * gain[:, None, None, None]
        operator = f"Conv <pads = {[weights.shape[-1] // 2] * 4}, strides = {[stride] * 2}>"
        return net.op(operator, value, weights, shift - gain * net.trained[f"{norm}.running_mean"])

    value = net.op("Relu", conv("input", "conv1", "bn1", 2))
    value = net.op("MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>", value)
    last = 3 if depth >= 50 else 2
    for block in sorted({name[:8] for name in net.trained if name.startswith("layer")}):
        stride = 2 if block.endswith(".0") and block != "layer1.0" else 1
        branch = value
        for at in range(1, last + 1):
            step = stride if at == last - 1 else 1
            branch = conv(branch, f"{block}.conv{at}", f"{block}.bn{at}", step)
            branch = branch if at == last else net.op("Relu", branch)
        if f"{block}.downsample.0.weight" in net.trained:
            value = conv(value, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        value = net.op("Relu", net.op("Add", branch, value))
    return net.save(path, net.op("Flatten", net.op("GlobalAveragePool", value)), "fc")


def vit(path):
    net = Writer("google/vit-base-patch16-224")

    def dense(value, layer):
        weights, bias = net.pair(layer)
        return net.op("Add", net.op("MatMul", value, weights.T), bias)

    def norm(value, layer):
        return net.op("LayerNormalization <epsilon = 1e-12>", value, *net.pair(layer))

    def heads(value, layer, order):
        split = net.op("Reshape", dense(value, layer), [0, 0, 12, 64])
        return net.op(f"Transpose <perm = {order}>", split)

    def attend(value, layer):
        query = heads(value, f"{layer}.attention.query", [0, 2, 1, 3])
        scores = net.op("MatMul", query, heads(value, f"{layer}.attention.key", [0, 2, 3, 1]))
        shares = net.op("Softmax", net.op("Mul", scores, np.float32(0.125)))
        mixed = net.op("MatMul", shares, heads(value, f"{layer}.attention.value", [0, 2, 1, 3]))
        joined = net.op("Reshape", net.op("Transpose <perm = [0, 2, 1, 3]>", mixed), [0, 0, 768])
        return dense(joined, f"{layer}.output.dense")

    def gelu(value):
        gate = net.op("Add", net.op("Erf", net.op("Div", value, np.float32(2**0.5))), np.float32(1))
        return net.op("Mul", net.op("Mul", value, gate), np.float32(0.5))

    projection = net.pair("vit.embeddings.patch_embeddings.projection")
    patches = net.op(
        "Reshape", net.op("Conv <strides = [16, 16]>", "input", *projection), [0, 0, -1]
    )
    tokens = net.op("Pad", net.op("Transpose <perm = [0, 2, 1]>", patches), [0, 1, 0, 0, 0, 0])
    positions = net.trained["vit.embeddings.position_embeddings"].copy()
    positions[:, :1] += net.trained["vit.embeddings.cls_token"]
    value = net.op("Add", tokens, positions)
    for layer in (f"vit.encoder.layer.{index}" for index in range(12)):
        attended = attend(norm(value, f"{layer}.layernorm_before"), f"{layer}.attention")
        value = net.op("Add", value, attended)
        wide = gelu(dense(norm(value, f"{layer}.layernorm_after"), f"{layer}.intermediate.dense"))
        value = net.op("Add", value, dense(wide, f"{layer}.output.dense"))
    return net.save(
        path, net.op("Gather <axis = 1>", norm(value, "vit.layernorm"), 0), "classifier"
    )
