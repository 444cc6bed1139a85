"""Exports architectures from torchvision, timm and Hugging Face, with both of PyTorch's exporters.

The weights are seeded and random, and the large ones have fewer layers. The batch is free.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Torch = Any
"""A module, a tensor or an option of PyTorch's, which is imported only where it is used."""

IMAGE = (3, 224, 224)
SMALL = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT = {**SMALL, "intermediate_size": 256, "vocab_size": 1000}
CODERS = {"encoder_layers": 1, "decoder_layers": 2}


@dataclass(frozen=True)
class Architecture:
    make: Callable[[], Torch]
    shape: tuple[int, ...] = IMAGE
    """Of one sample. With one axis and `tokens`, the inputs are ids and an attention mask."""
    tokens: bool = False
    call: Callable[..., Torch] = lambda model, *inputs: model(*inputs)


def torchvision(name: str, **options: Torch) -> Callable[[], Torch]:
    return lambda: import_module("torchvision.models").get_model(name, weights=None, **options)


def timm(name: str, **options: Torch) -> Architecture:
    return Architecture(lambda: import_module("timm").create_model(name, **options))


def hugging_face(kind: str, **options: Torch) -> Callable[[], Torch]:
    def make() -> Torch:
        transformers = import_module("transformers")
        model = getattr(transformers, kind)
        if options.pop("small_backbone", False):
            sizes = {"depths": [1] * 4, "hidden_sizes": [32, 64, 128, 256], "layer_type": "basic"}
            backbone = transformers.ResNetConfig(out_features=["stage4"], **sizes)
            options.update(backbone_config=backbone, backbone=None, use_timm_backbone=False)
            options.update(use_pretrained_backbone=False)
        return model(model.config_class(**options))

    return make


def text(kind: str, **options: Torch) -> Architecture:
    def call(model: Torch, ids: Torch, mask: Torch) -> Torch:
        return model(input_ids=ids, attention_mask=mask)[0]

    return Architecture(hugging_face(kind, **options), (32,), True, call)


def decoder(kind: str, **options: Torch) -> Architecture:
    """The old exporter cannot trace the mask that the library would make."""

    def call(model: Torch, ids: Torch, mask: Torch) -> Torch:
        seen = mask[:, None, None, :].float().expand(-1, 1, ids.shape[1], -1).tril()
        return model(input_ids=ids, attention_mask=(seen - 1) * 1e4, use_cache=False)[0]

    return Architecture(hugging_face(kind, **options), (32,), True, call)


def first_output(model: Torch, sample: Torch) -> Torch:
    return next(iter(model(sample).values()))


def scores_and_boxes(model: Torch, image: Torch) -> Torch:
    outputs = model(image)
    return outputs.logits, outputs.pred_boxes


def ssd_heads(model: Torch, image: Torch) -> Torch:
    return tuple(model.head(list(model.backbone(image).values())).values())


def segmenter(name: str) -> Architecture:
    return Architecture(torchvision(name, weights_backbone=None), call=first_output)


ARCHITECTURES = {
    "resnet18": Architecture(torchvision("resnet18")),
    "mobilenet_v3": Architecture(torchvision("mobilenet_v3_small")),
    "efficientnet": Architecture(torchvision("efficientnet_b0")),
    "shufflenet": Architecture(torchvision("shufflenet_v2_x0_5")),
    "regnet": Architecture(torchvision("regnet_y_400mf")),
    "lraspp": segmenter("lraspp_mobilenet_v3_large"),
    "deeplab": segmenter("deeplabv3_mobilenet_v3_large"),
    "ssdlite": Architecture(
        torchvision("ssdlite320_mobilenet_v3_large", weights_backbone=None),
        (3, 320, 320),
        call=ssd_heads,
    ),
    "vit": timm("vit_tiny_patch16_224", depth=2),
    "swin": timm("swin_tiny_patch4_window7_224", depths=(2, 2, 1, 1), embed_dim=48),
    "convnext_v2": timm("convnextv2_atto"),
    "mobilevit": timm("mobilevit_xxs"),
    "poolformer": timm("poolformer_s12"),
    "efficientvit": timm("efficientvit_b0"),
    "eva02": timm("eva02_tiny_patch14_224", depth=2),
    "edgenext": timm("edgenext_xx_small"),
    "bert": text("BertModel", **TEXT),
    "gpt2": decoder("GPT2Model", **SMALL, vocab_size=1000),
    "llama": decoder("LlamaModel", num_key_value_heads=2, **TEXT),
    "t5": text("T5EncoderModel", d_model=128, d_ff=256, num_layers=2, vocab_size=1000),
    "whisper": Architecture(
        hugging_face("WhisperModel", max_source_positions=100, **CODERS),
        (80, 200),
        call=lambda model, features: model.encoder(features)[0],
    ),
    "wav2vec2": Architecture(
        hugging_face("Wav2Vec2ForCTC", conv_dim=[64] * 7, **TEXT), (16000,), call=first_output
    ),
    "segformer": Architecture(
        hugging_face("SegformerForSemanticSegmentation", depths=[1] * 4), call=first_output
    ),
    "yolos": Architecture(hugging_face("YolosForObjectDetection", **TEXT), call=scores_and_boxes),
    "detr": Architecture(
        hugging_face("DetrForObjectDetection", small_backbone=True, **CODERS), call=scores_and_boxes
    ),
}
FULL_SIZE = {"vit_b16": timm("vit_base_patch16_224"), "bert_base": text("BertModel")}


def export(name: str, folder: Path) -> None:
    """Writes NAME.default.onnx and NAME.old.onnx."""
    torch = import_module("torch")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    kind = (ARCHITECTURES | FULL_SIZE)[name]
    if kind.tokens:
        inputs = {"input_ids": torch.randint(1000, (2, *kind.shape))}
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
    else:
        inputs = {"input": torch.randn(2, *kind.shape)}
    model = kind.make()
    wrapper = torch.nn.Module()
    wrapper.model = model
    wrapper.forward = lambda *given: kind.call(model, *given)
    give_trained_statistics(wrapper.eval(), tuple(inputs.values()))
    batch = torch.export.Dim("batch", max=64)
    ways = {
        "default": {"dynamic_shapes": (tuple({0: batch} for _ in inputs),), "external_data": False},
        "old": {"dynamo": False, "dynamic_axes": {key: {0: "batch"} for key in inputs}},
    }
    for way, options in ways.items():
        path, given = folder / f"{name}.{way}.onnx", tuple(inputs.values())
        try:
            torch.onnx.export(wrapper, given, path, input_names=[*inputs], verbose=False, **options)
        except Exception as error:  # PyTorch's own failure leaves nothing to build.
            print(f"{path.name} cannot be exported: {str(error)[:200]}")


def give_trained_statistics(model: Torch, inputs: tuple[Torch, ...]) -> None:
    """Otherwise a deep network's values vanish, and every bias is the same zero."""
    torch = import_module("torch")
    for name, values in model.named_parameters():
        if values.ndim == 1:
            values.data += 0.05 * torch.randn_like(values) * (1 + name.endswith("bias"))
    norms = [layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    for layer in norms:
        layer.train().momentum = 1
    with torch.no_grad():
        model(*inputs)
    for layer in norms:
        layer.eval().running_var.clamp_(min=0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help=f"all by default, but for {', '.join(FULL_SIZE)}")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    names = arguments.names or list(ARCHITECTURES)
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        jobs = {name: pool.submit(export, name, arguments.folder) for name in names}
    for name, job in jobs.items():
        if job.exception():
            print(f"{name} cannot be made: {job.exception()}")


if __name__ == "__main__":
    main()
