"""Rows of text: classes, similarity, and real lengths for the other commands."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from real_models import download
from support import BRIEFLY, save_model, shared_data

WORDS = ["[PAD]", "[UNK]", "good", "bad", "film", '"', ","]
VECTORS = np.float32([[9, -9], [0, 0], [0, 1], [1, 0], [0.1, 0.1], [0, 0], [0, 0]])
ROWS = [("good film", 1), ('"bad", bad good', 0), ("bad", 0), ("film\ngood good", 0)]
INPUTS = "int64[n,s] input_ids, int64[n,s] attention_mask"


@pytest.fixture(autouse=True)
def tokenizer(scratch_folder):
    tokenizers = pytest.importorskip("tokenizers")
    words = {word: at for at, word in enumerate(WORDS)}
    made = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "[UNK]"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    made.enable_padding(length=50)
    made.save("tokenizer.json")


def classifier(inputs=INPUTS):
    graph = f"""({inputs}) => (float[n,2] logits) {{
        vectors = Gather(table, input_ids)
        mask = Cast <to = 1> (attention_mask)
        rows = Unsqueeze(mask, one)
        sums = MatMul(rows, vectors)
        flat = Flatten(sums)
        logits = MatMul(flat, same)
    }}"""
    return save_model(
        "m.onnx", graph, {"table": VECTORS, "one": np.array([1]), "same": np.eye(2, dtype="f")}
    )


def write_rows(name, heading=("text", "label"), rows=ROWS, **dialect):
    with Path(name).open("w", newline="", encoding="utf-8-sig") as file:
        if name.endswith(".jsonl"):
            file.writelines(json.dumps(dict(zip(heading, row, strict=True))) + "\n" for row in rows)
        else:
            csv.writer(file, **dialect).writerows([heading, *rows])
    return name


@pytest.mark.parametrize(
    ("name", "dialect", "options"),
    [
        ("a.csv", {}, ()),
        ("a.csv", {"delimiter": ";"}, ("--batch", 3)),
        ("a.tsv", {"delimiter": "\t"}, ("--dim", "s=9")),
        ("a.jsonl", {}, ()),
    ],
)
def test_each_format_and_padding_gives_the_same_classes(python, name, dialect, options):
    result = python.result("eval", classifier(), "--data", write_rows(name, **dialect), *options)
    assert result["task"]["values"] == pytest.approx(
        {"accuracy": 0.75, "macro_f1": (0.8 + 2 / 3) / 2}
    )
    assert result["accuracy"]["top1_correct"] == 3


def test_quotes_in_a_plain_tsv_are_text(python):
    Path("a.tsv").write_text('sentence\tlabel\n"bad film\t0\ngood" film\t1\n')
    task = python.result("eval", classifier(), "--data", "a.tsv")["task"]
    assert (task["count"], task["value"]) == (2, 1)


def test_names_of_classes_come_from_beside_the_model(python):
    Path("config.json").write_text('{"id2label": {"0": "SOUR", "1": "HAPPY"}}')
    data = write_rows("a.csv", rows=[("good", "happy"), ("bad", "sour")])
    assert python.result("eval", classifier(), "--data", data)["task"]["value"] == 1


def test_columns_are_named_where_they_are_ambiguous(python):
    data = write_rows("a.csv", ("title", "body", "label", "class"), [("bad", "good", 1, 0)])
    command = ("eval", classifier(), "--data", data)
    assert "--text-column" in python.error(*command)
    assert "--label-column" in python.error(*command, "--text-column", "body")
    assert (
        python.result(*command, "--text-column", "body", "--label-column", "label")["task"]["value"]
        == 1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\ngood,1\nbad, good,0\n", "line 3"),
        ('text,label\n"good,1\nbad,0\n', "line 2"),
        ("text,label\ngood,1\nbad,\n", "line 3"),
        ("text,label\ngood,1\nbad,2\n", "line 3"),
        ("good,1\nbad,0\n", "no heading"),
    ],
)
def test_a_malformed_row_is_named(python, text, message):
    Path("a.csv").write_text(text)
    assert message in python.error("eval", classifier(), "--data", "a.csv")


def test_json_lines_need_only_the_keys_that_are_read(python):
    Path("a.jsonl").write_text(
        '{"text": "good", "label": 1, "note": 0}\n{"text": "bad", "label": 0}'
    )
    assert python.result("eval", classifier(), "--data", "a.jsonl")["task"]["value"] == 1
    Path("a.jsonl").write_text('{"text": "good", "label": 1}\n{"text": null, "label": 0}')
    assert 'line 2 of "a.jsonl" has no "text"' in python.error(
        "eval", "m.onnx", "--data", "a.jsonl"
    )


def test_the_native_program_asks_for_arrays(cpu):
    assert "tokenised .npz" in cpu.error("eval", classifier(), "--data", write_rows("a.csv"))


def test_other_commands_take_real_lengths(python):
    data = write_rows("a.csv")
    python("check", classifier(), "--data", data, "--batch", 4, "--save-inputs", "x.npz")
    assert np.load("x.npz")["attention_mask"].sum(1).tolist() == [2, 6, 1, 3]
    assert python.result("bench", "m.onnx", "--data", data, *BRIEFLY)["input_sets"] == 4
    converted = python.result(
        "convert", "m.onnx", "--precision", "int8", "--calib", data, "-o", "q.onnx"
    )
    assert converted["precision"]["check"]["generated"] is False
    assert "cut short" in python("eval", "m.onnx", "--data", data, "--max-length", 2).stderr


def test_similarity_is_spearmans_with_ties(python):
    stats, random = pytest.importorskip("scipy.stats"), np.random.default_rng(0)
    pairs = [[random.integers(2, 5, random.integers(1, 9)) for _ in "ab"] for _ in range(40)]
    grades = random.integers(0, 9, 40) / 2
    rows = [
        (*(" ".join(WORDS[at] for at in ids) for ids in pair), grade)
        for pair, grade in zip(pairs, grades, strict=True)
    ]
    data = write_rows("a.csv", ("sentence1", "sentence2", "score"), rows)
    model = save_model(
        "e.onnx",
        f"({INPUTS}) => (float[n,s,2] y) {{ v = Gather(table, input_ids) y = MatMul(v, w) }}",
        {"table": VECTORS, "w": np.eye(2, dtype="f")},
    )
    for options, length in [(("--batch", 3), None), (("--pooling", "first"), 1)]:
        task = python.result("eval", model, "--data", data, *options, "--predictions", "p.csv")[
            "task"
        ]
        found = [
            float(row["cosine"]) for row in csv.DictReader(Path("p.csv").read_text().splitlines())
        ]
        sums = np.array([[VECTORS[ids[:length]].sum(0) for ids in pair] for pair in pairs])
        assert found == pytest.approx(sums.prod(1).sum(1) / np.linalg.norm(sums, axis=2).prod(1))
        assert (task["count"], task["value"]) == (
            40,
            pytest.approx(stats.spearmanr(found, grades)[0]),
        )
    tuning = python.json(
        "tune",
        model,
        "--data",
        data,
        "--calib",
        data,
        "--max-drop",
        1,
        "--max-trials",
        3,
        "-o",
        "out",
    )["tuning"]
    assert (tuning["metric"], tuning["held_out_samples"]) == ("spearman_points", 20)


def test_minilm_gives_the_reference_on_sts_b(python):
    data = shared_data("stsb/dev.tsv")
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(download("Xenova/all-MiniLM-L6-v2", name), Path(name).name)
    task = python.result("eval", "model.onnx", "--data", data)["task"]
    assert (task["count"], task["value"]) == (1500, pytest.approx(0.867163, abs=1e-4))
