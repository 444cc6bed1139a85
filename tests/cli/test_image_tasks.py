"""Segmentation against scikit-learn, and image to image against scikit-image."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import save_model, shared_data

RANDOM_CLASSES = np.random.default_rng(0).normal(size=(5, 3, 1, 1)).astype("f")
SEGMENT = ("--task", "segment", "--data", "images", "--labels", "masks")
RESTORE = ("--task", "restore", "--data", "images", "--labels", "targets")


def save(image, path):
    Path(path).parent.mkdir(exist_ok=True)
    image.save(path)


def noise(count=4):
    random = np.random.default_rng(0)
    return [random.integers(0, 256, (20 + 4 * at, 30, 3), dtype=np.uint8) for at in range(count)]


def photographs():
    return sorted((shared_data("coco-val2017") / "images").iterdir())


def segmenter(tail="y = Identity(c)", output="float[n,5,h,w]"):
    graph = f"(float[n,3,h,w] x) => ({output} y) {{ c = Conv(x, w) {tail} }}"
    return save_model("segmenter.onnx", graph, {"w": RANDOM_CLASSES})


def noise_with_masks():
    random = np.random.default_rng(1)
    return [(image, random.choice([0, 1, 2, 3, 255], image.shape[:2])) for image in noise()]


def coco_with_masks():
    coco = pytest.importorskip("pycocotools.coco").COCO(shared_data("coco-val2017/instances.json"))
    pairs = []
    for path in photographs()[:12]:
        image = np.asarray(Image.open(path))
        mask = np.zeros(image.shape[:2], int)
        for one in coco.imgToAnns[int(path.stem)]:
            mask[coco.annToMask(one) > 0] = 255 if one["iscrowd"] else 1 + one["category_id"] % 4
        pairs.append((image, mask))
    return pairs


def save_pairs(pairs):
    for at, (image, mask) in enumerate(pairs):
        save(Image.fromarray(image), f"images/{at}.bmp")
        stored = Image.fromarray(mask.astype(np.uint16 if at % 3 == 2 else np.uint8))
        if at % 3 == 1:
            stored.putpalette(bytes(range(256))[::-1] * 3)
        save(stored, f"masks/{at}.png")


@pytest.mark.parametrize("make", [noise_with_masks, coco_with_masks])
@pytest.mark.parametrize("head", [(), ("y = ArgMax <axis = 1, keepdims = 0> (c)", "int64[n,h,w]")])
def test_miou_is_scikit_learns(cpu, trtdyno, make, head):
    metrics, pairs = pytest.importorskip("sklearn.metrics"), make()
    save_pairs(pairs)
    model = segmenter(*head)
    task = cpu.result("eval", model, *SEGMENT, "--preprocess", "own-size", "--pixel-max", 255)[
        "task"
    ]
    run = trtdyno.Inferencer(model, backend="ort-cpu").run
    outputs = [
        run(image.transpose(2, 0, 1)[None].astype("f", order="C"))["y"][0] for image, _ in pairs
    ]
    found = np.concatenate([(one if head else one.argmax(0)).ravel() for one in outputs])
    truth = np.concatenate([mask.ravel() for _, mask in pairs])
    truth, found = truth[truth != 255], found[truth != 255]
    expected = {
        "miou": metrics.jaccard_score(truth, found, average="macro"),
        "pixel_accuracy": metrics.accuracy_score(truth, found),
    }
    assert task["values"] == pytest.approx(expected, abs=1e-9)
    assert task["interval"][0] < task["value"] < task["interval"][1]


@pytest.mark.parametrize("fit", ["stretch", "letterbox"])
def test_scores_go_back_to_the_masks_pixels(cpu, fit):
    mask = np.zeros((32, 64), int)
    mask[8:24, 16:40], mask[:, 48:] = 1, 2
    save_pairs([(np.eye(3, dtype=np.uint8)[mask] * 255, mask)])
    graph = """(float[1,3,32,32] x) => (float[1,3,16,16] y) {
        y = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (x)
    }"""
    task = cpu.result("eval", save_model("pool.onnx", graph), *SEGMENT, "--preprocess", fit)["task"]
    assert task["values"]["pixel_accuracy"] > 0.99


def test_masks_that_do_not_fit_are_named(cpu):
    save_pairs(noise_with_masks())
    command = ("eval", segmenter(), *SEGMENT, "--preprocess", "own-size")
    assert '0.png" has a pixel of class 255' in cpu.error(*command, "--ignore-index", 0)
    Image.fromarray(noise()[1]).save("masks/1.png")
    assert '1.png": it has colours' in cpu.error(*command)
    Path("masks/1.png").unlink()
    assert 'no mask for "1.bmp"' in cpu.error(*command)
    assert "--task segment or --task restore" in cpu.error("eval", segmenter(), *SEGMENT[2:])
    save_pairs([(image, 255 * (mask == 1)) for image, mask in noise_with_masks()])
    assert "only 0 and 255" in cpu.error(*command)


def upscaler(name="up.onnx", gain=1.0, shape="n,3,h,w"):
    graph = (
        f"(float[{shape}] x) => (float[n,3,a,b] y) {{ r = Resize(x, , scales) y = Mul(r, gain) }}"
    )
    return save_model(name, graph, {"scales": np.float32([1, 1, 2, 2]), "gain": np.float32(gain)})


def save_with_halves(targets):
    for at, target in enumerate(targets):
        save(Image.fromarray(target), f"targets/{at}.png")
        save(Image.fromarray(target).reduce(2), f"images/{at}x2.png")


@pytest.mark.parametrize("real", [False, True])
def test_psnr_and_ssim_are_scikit_images(cpu, real):
    metrics = pytest.importorskip("skimage.metrics")
    targets = [np.asarray(Image.open(path)) for path in photographs()[:8]] if real else noise()
    targets = [one[: len(one) // 2 * 2, : one.shape[1] // 2 * 2] for one in targets]
    save_with_halves(targets)
    made = [np.asarray(Image.fromarray(one).reduce(2)).repeat(2, 0).repeat(2, 1) for one in targets]
    pairs = list(zip(targets, made, strict=True))
    expected = {
        "psnr": np.mean([metrics.peak_signal_noise_ratio(*pair) for pair in pairs]),
        "ssim": np.mean([metrics.structural_similarity(*pair, channel_axis=2) for pair in pairs]),
    }
    assert cpu.result("eval", upscaler(), *RESTORE)["task"]["values"] == pytest.approx(
        expected, abs=1e-9
    )
    cpu("run", upscaler(), "--input", "images/1x2.png", "-o", "out.png")
    assert np.array_equal(Image.open("out.png"), made[1])


def test_an_upscalers_budget_is_in_decibels(cpu):
    save_with_halves([one.repeat(4, 0).repeat(4, 1) for one in noise()])
    command = ("eval", upscaler(gain=0.98), upscaler("worse.onnx", 0.96), *RESTORE, "--max-drop")
    (check,) = cpu.json(*command, 5, status=1)["accuracy_gate"]["checks"]
    assert check["drop"] == pytest.approx(6, abs=0.2)
    assert "too few to vouch" in cpu(*command, 7).stdout
    assert "takes only 40x60" in cpu.error("eval", upscaler(shape="1,3,40,60"), *RESTORE)


def test_tune_takes_each_image_at_its_own_size(cpu):
    targets = noise(8)
    for at, target in enumerate(targets):
        for folder in ("images", "targets"):
            save(Image.fromarray(target), f"{folder}/{at}.png")
    weights = {"w": 0.99 * np.eye(3, dtype="f")[..., None, None]}
    model = save_model(
        "m.onnx", "(float[1,3,h,w] x) => (float[1,3,h,w] y) { y = Conv(x, w) }", weights
    )
    cpu(
        "tune",
        model,
        *RESTORE,
        "--calib",
        "images",
        "--max-drop",
        0.1,
        "--max-trials",
        3,
        "-o",
        "out",
    )
    tuning = json.loads(Path("out/tune.json").read_text())["tuning"]
    assert (tuning["metric"], tuning["held_out_samples"]) == ("psnr_db", 4)
    assert tuning["held_out"][tuning["winner"]]["value"] <= 0.1
