"""Writes resnet50.onnx and resnet50_fp16.onnx, with a free batch and seeded random weights."""

from importlib import import_module


def main() -> None:
    torch = import_module("torch")
    torch.manual_seed(0)
    model = import_module("torchvision").models.resnet50().eval()
    # As in a trained model, no two layers' biases are equal, so the exporter shares none.
    for name, values in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(values, std=0.1)
    for name, dtype in (("resnet50.onnx", torch.float32), ("resnet50_fp16.onnx", torch.float16)):
        torch.onnx.export(
            model.to(dtype),
            (torch.zeros(1, 3, 224, 224, dtype=dtype),),
            name,
            input_names=["input"],
            output_names=["logits"],
            dynamic_axes={"input": {0: "batch"}, "logits": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )


if __name__ == "__main__":
    main()
