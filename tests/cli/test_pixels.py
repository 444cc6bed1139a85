"""Preprocessed pixels against Pillow's, through `check --save-inputs`."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps
from support import save_model

PLAIN = ("--pixel-max", "255", "--mean", "0", "--std", "1")
FILTERS = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}
KINDS = [
    ("JPEG", "RGB", {"subsampling": 0}),
    ("JPEG", "RGB", {"subsampling": 1}),
    ("JPEG", "RGB", {"subsampling": 2}),
    ("JPEG", "RGB", {"progressive": True}),
    ("JPEG", "RGB", {"restart_marker_rows": 1}),
    ("JPEG", "L", {}),
    ("JPEG", "CMYK", {}),
    *(("PNG", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "1", "P")),
    ("PNG", "P", {"transparency": 3}),
]


def noise(random, width, height):
    return Image.fromarray(random.integers(0, 256, (height, width, 3), dtype=np.uint8))


def save_images(images):
    Path("set").mkdir()
    for number, image in enumerate(images):
        image.save(f"set/{number:03}.png")


def identity(shape="n,3,h,w", dtype="float"):
    return save_model(
        "id.onnx", f"({dtype}[{shape}] x) => ({dtype}[{shape}] y) {{ y = Identity(x) }}"
    )


def preprocess(program, model, *options):
    count = len(list(Path("set").iterdir()))
    sizes = ("--samples", count, "--batch", count)
    result = program.result(
        "check", model, "--data", "set", *sizes, "--save-inputs", "x.npy", *options
    )
    assert result["warnings"] == []
    return np.load("x.npy"), result["preprocessing"]


def center_crop(image, short, height, width, resample=Image.BILINEAR):
    image = image.convert("RGB")
    size = [int(short * side / min(image.size)) for side in image.size]
    left, top = round((size[0] - width) / 2), round((size[1] - height) / 2)
    return np.asarray(image.resize(size, resample).crop((left, top, left + width, top + height)))


def channels_last(batch):
    return batch.transpose(0, 2, 3, 1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", FILTERS)
def test_pixels_are_pillows_for_any_size_and_mode(cpu, name, seed):
    pytest.importorskip("PIL", "13", reason="Pillow before 13 orders its two passes otherwise")
    random = np.random.default_rng(seed)
    Path("set").mkdir()
    for number, (kind, mode, options) in enumerate(KINDS * 3):
        width, height = np.exp(random.uniform(np.log(8), np.log(700), 2)).astype(int)
        # The name says nothing of the content.
        noise(random, width, height).convert(mode).save(f"set/{number:03}.jpg", kind, **options)
    height, width = random.integers(5, 90, 2)
    short = max(height, width) + random.integers(0, 40)
    geometry = ("--image-size", f"{height}x{width}", "--resize", short, "--filter", name)
    batch, _ = preprocess(cpu, identity(), "--preprocess", "torchvision", *geometry, *PLAIN)
    for ours, path in zip(channels_last(batch), sorted(Path("set").iterdir()), strict=True):
        expected = center_crop(Image.open(path), short, height, width, FILTERS[name])
        assert np.array_equal(ours, expected), path


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (40, 1), (2, 3)])
def test_tiny_images(cpu, size):
    image = noise(np.random.default_rng(0), *size)
    save_images([image])
    batch, _ = preprocess(cpu, identity(), "--preprocess", "torchvision", *PLAIN)
    assert np.array_equal(channels_last(batch)[0], center_crop(image, 256, 224, 224))


def png_by_hand(path, size, depth, colour, rows, interlaced=0):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = struct.pack(">IIBBBBB", *size, depth, colour, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    Path(path).write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


def test_sixteen_bits_give_their_high_byte_and_interlacing_is_undone(cpu):
    values = np.random.default_rng(0).integers(0, 65536, (16, 16, 3)).astype(">u2")
    adam7 = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    passes = [row for y, x, down, across in adam7 for row in values[y::down, x::across]]
    Path("set").mkdir()
    png_by_hand("set/0.png", (16, 16), 16, 2, values)
    png_by_hand("set/1.png", (16, 16), 16, 2, passes, interlaced=1)
    png_by_hand("set/2.png", (16, 16), 16, 0, values[..., 0])
    options = ("--preprocess", "torchvision", "--image-size", 8, "--resize", 16, *PLAIN)
    batch = channels_last(preprocess(cpu, identity(), *options)[0])
    high = values[4:12, 4:12] >> 8
    assert np.array_equal(batch, [high, high, high[..., [0, 0, 0]]])


def test_an_image_past_the_pixel_limit_is_not_decoded(cpu):
    Path("set").mkdir()
    png_by_hand("set/bomb.png", (60000, 60000), 8, 2, [np.zeros(3, np.uint8)])
    error = cpu.error("check", identity(), "--data", "set", "--preprocess", "torchvision")
    assert "bomb.png: it has 60000x60000 pixels, past the limit of 128000000" in error


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_exif_turns_an_image_only_on_request(cpu, kind):
    Path("set").mkdir()
    for orientation in range(9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        noise(np.random.default_rng(0), 50, 31).save(f"set/{orientation}", kind, exif=exif)
    images = [Image.open(f"set/{orientation}") for orientation in range(9)]
    options = ("--preprocess", "torchvision", "--image-size", 21, "--resize", 24, *PLAIN)
    for flags, turn in [((), lambda image: image), (("--exif",), ImageOps.exif_transpose)]:
        batch, how = preprocess(cpu, identity(), *options, *flags)
        assert how["exif"] == bool(flags)
        assert np.array_equal(
            channels_last(batch), [center_crop(turn(image), 24, 21, 21) for image in images]
        )


@pytest.fixture
def picture():
    image = noise(np.random.default_rng(1), 301, 200)
    save_images([image])
    return image


def test_layout_type_and_size_come_from_the_model(cpu, picture):
    crop = center_crop(picture, 128, 112, 112)
    batch, how = preprocess(cpu, identity("1,112,112,3", "uint8"), "--preprocess", "torchvision")
    assert (batch.dtype, how["layout"]) == (np.uint8, "nhwc")
    assert np.array_equal(batch[0], crop)

    batch, _ = preprocess(cpu, identity("1,3,112,112", "float16"), "--preprocess", "caffe")
    assert np.array_equal(channels_last(batch)[0], crop[..., ::-1] - np.array([104, 117, 123]))

    batch, _ = preprocess(
        cpu, identity("1,3,112,112"), "--preprocess", "torchvision", "--channels", "bgr"
    )
    expected = (crop / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert np.allclose(channels_last(batch)[0], expected[..., ::-1], atol=1e-6)

    batch, _ = preprocess(cpu, identity("1,1,112,112"), "--preprocess", "torchvision", *PLAIN)
    assert np.abs(batch[0, 0] - np.asarray(Image.fromarray(crop).convert("L"))).max() <= 1


def test_ultralytics_metadata_chooses_a_letterbox(cpu, picture):
    assert "give --preprocess" in cpu.error("check", identity(), "--data", "set")
    model = onnx.load("id.onnx")
    onnx.helper.set_model_props(
        model, {"author": "Ultralytics", "task": "detect", "imgsz": "[320, 320]"}
    )
    onnx.save(model, "id.onnx")
    batch, how = preprocess(cpu, "id.onnx")
    pixels = channels_last(batch)[0] * 255
    assert (how["fit"], how["size"]) == ("letterbox", [320, 320])
    # When enlarging, OpenCV's filter is Pillow's.
    assert np.allclose(pixels[53:266], picture.resize((320, 213), Image.BILINEAR), atol=1e-3)
    assert np.allclose(pixels[:53], 114)
    assert np.allclose(pixels[266:], 114)


def test_opencvs_filter_does_not_widen_when_shrinking(cpu):
    image = noise(np.random.default_rng(0), 30, 30)
    save_images([image])
    batch, _ = preprocess(cpu, identity("1,3,10,10"), "--preprocess", "stretch", "--pixel-max", 255)
    assert np.array_equal(channels_last(batch)[0], np.asarray(image)[1::3, 1::3])


HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "do_normalize": True}


@pytest.mark.parametrize(
    ("name", "config", "resized", "box", "resample"),
    [
        (
            "config.json",
            {
                "pretrained_cfg": {
                    "input_size": [3, 64, 64],
                    "crop_pct": 0.95,
                    "interpolation": "bicubic",
                    "mean": [0.5] * 3,
                    "std": [0.5] * 3,
                }
            },
            (100, 67),
            (18, 2, 82, 66),
            Image.BICUBIC,
        ),
        (
            "preprocessor_config.json",
            {"size": 64, **HALVES},
            (64, 64),
            (0, 0, 64, 64),
            Image.BILINEAR,
        ),
        (
            "preprocessor_config.json",
            {"size": 64, "crop_pct": 0.95, "resample": 3, **HALVES},
            (100, 67),
            (18, 1, 82, 65),
            Image.BICUBIC,
        ),
        (
            "preprocessor_config.json",
            {
                "size": {"shortest_edge": 70},
                "do_center_crop": True,
                "crop_size": {"height": 64, "width": 60},
                **HALVES,
            },
            (105, 70),
            (22, 3, 82, 67),
            Image.BILINEAR,
        ),
    ],
)
def test_a_configuration_beside_the_model_is_read(
    cpu, picture, name, config, resized, box, resample
):
    Path(name).write_text(json.dumps(config))
    batch, how = preprocess(cpu, identity())
    assert how["name"] == name
    expected = np.asarray(picture.resize(resized, resample).crop(box)) / 127.5 - 1
    assert np.allclose(channels_last(batch)[0], expected, atol=1e-6)


def test_a_random_crop_is_seeded_and_sometimes_mirrored(cpu):
    ramp = np.broadcast_to(np.arange(200, dtype=np.uint8)[None, :, None], (150, 200, 3)) * np.uint8(
        [1, 0, 0]
    )
    save_images([Image.fromarray(ramp)] * 24)
    options = (identity("n,3,16,16"), "--preprocess", "random-crop", *PLAIN)
    first, how = preprocess(cpu, *options, "--seed", 5)
    spans = first[:, 0, 0, -1] - first[:, 0, 0, 0]
    assert how["seed"] == 5
    assert spans.min() < 0 < spans.max()
    assert len(set(spans)) > 12
    assert not first[:, 1:].any()
    assert np.array_equal(preprocess(cpu, *options, "--seed", 5)[0], first)
    assert not np.array_equal(preprocess(cpu, *options, "--seed", 6)[0], first)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--image-size", "64"), "leave the option out"),
        (("--layout", "nhwc"), "leave the option out"),
        (("--mean", "104,117,123"), "--pixel-max 255"),
        (("--pixel-max", "255"), "give --mean and --std too"),
        (("--mean", "0,0"), "one for each"),
        (("--std", "0"), "above 0"),
        (("--filter", "lanczos"), "bilinear, bicubic"),
    ],
)
def test_preprocessing_that_cannot_be_right_is_refused(cpu, picture, options, message):
    model = identity("1,3,32,32")
    assert message in cpu.error(
        "check", model, "--data", "set", "--preprocess", "torchvision", *options
    )


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("BMP", mode, {}) for mode in ("RGB", "RGBA", "P", "L", "1")),
        *(("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ("RGB", "RGBA", "P", "L", "1")),
        ("WEBP", "RGB", {}),
        ("WEBP", "RGBA", {"lossless": True}),
    ],
)
def test_other_formats_give_pillows_pixels(cpu, kind, mode, options):
    Path("set").mkdir()
    noise(np.random.default_rng(0), 37, 21).convert(mode).save("set/a", kind, **options)
    batch, _ = preprocess(cpu, identity(), "--preprocess", "own-size", *PLAIN)
    assert np.array_equal(channels_last(batch)[0], Image.open("set/a").convert("RGB"))


@pytest.mark.parametrize(
    ("kind", "config", "expected"),
    [
        (
            "MobileViT",
            {"size": 288},
            {"resize": [288], "size": [256, 256], "channels": "bgr", "mean": [0] * 3},
        ),
        ("Levit", {"size": 224, "crop_size": 224}, {"resize": [256], "filter": "bicubic"}),
        ("Perceiver", {"size": 224, "crop_size": 256}, {"fit": "crop-resize", "size": [224, 224]}),
        ("PoolFormer", {"size": 224}, {"resize": [248], "size": [224, 224]}),
        ("ConvNext", {"size": 224}, {"resize": [256], "mean": [0.5] * 3}),
        ("DeiT", {"do_center_crop": None}, {"fit": "stretch", "size": [256, 256]}),
        ("Detr", {"size": 40, "max_size": 50}, {"fit": "own-size", "resize": [40, 50]}),
    ],
)
def test_a_processor_has_its_classs_defaults(cpu, picture, kind, config, expected):
    processor = {"image_processor_type": f"{kind}ImageProcessor", **config}
    Path("processor_config.json").write_text(json.dumps({"image_processor": processor}))
    how = preprocess(cpu, identity())[1]
    assert {key: how[key] for key in expected} == expected


def test_a_processor_that_is_not_known_is_refused(cpu, picture):
    Path("preprocessor_config.json").write_text('{"image_processor_type": "DonutImageProcessor"}')
    assert '"DonutImageProcessor" does' in cpu.error("check", identity(), "--data", "set")


@pytest.mark.parametrize(("side", "resize"), [(32, 64), (48, 48)])
def test_timms_crop_for_testing_goes_with_its_size(cpu, picture, side, resize):
    config = {"input_size": [3, 32, 32], "crop_pct": 0.5, "mean": 0, "std": 1}
    config |= {"test_input_size": [3, 48, 48], "test_crop_pct": 1}
    Path("config.json").write_text(json.dumps({"pretrained_cfg": config}))
    assert preprocess(cpu, identity(f"1,3,{side},{side}"))[1]["resize"] == [resize]


@pytest.mark.parametrize("kind", ["BMP", "TIFF", "WEBP"])
def test_other_formats_that_are_cut_short_are_refused(cpu, kind):
    Path("set").mkdir()
    noise(np.random.default_rng(0), 90, 90).save("whole", kind)
    Path("set/a").write_bytes(Path("whole").read_bytes()[:-2000])
    error = cpu.error("check", identity(), "--data", "set", "--preprocess", "torchvision")
    assert "a: it is a damaged" in error
    assert len(error.splitlines()) == 2


def test_the_exact_filter_gives_opencvs_pixels(cpu):
    cv2, random = pytest.importorskip("cv2"), np.random.default_rng(0)
    images = [noise(random, *random.integers(1, 120, 2)) for _ in range(30)] + [
        noise(random, 74, 82)
    ]
    save_images(images)
    options = ("--preprocess", "stretch", "--filter", "opencv-exact", *PLAIN)
    batch, _ = preprocess(cpu, identity("n,3,41,37"), *options)
    assert np.array_equal(
        channels_last(batch), [cv2.resize(np.asarray(one), (37, 41)) for one in images]
    )
