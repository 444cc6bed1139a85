"""Decoders with past and present tensors."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from releases import on_stand_in
from support import BRIEFLY, save_model

WORDS, WIDTH, LAYERS = 50, 16, 4
PAST = "float[batch_size,1,past_sequence_length,16] past_key_values.{}.key"
PRESENT = "float[batch_size,1,total,16] present.{}.key"
LAYER = """
    k{0} = MatMul(h{0}, w{0})  "present.{0}.key" = Concat<axis=2>("past_key_values.{0}.key", k{0})
    m{0} = ReduceMean<axes=[2]>("present.{0}.key")  s{0} = Add(h{0}, m{0})  h{1} = Sin(s{0})
"""


def ports(pattern):
    return ", ".join(re.sub(r"(\S+)$", r'"\1"', pattern.format(at)) for at in range(LAYERS))


@pytest.fixture
def weights():
    """Each token depends on its position, the mask's length and every cache."""
    sizes = {"words": (WORDS, WIDTH), "places": (300, WIDTH), "head": (WIDTH, WORDS)}
    sizes |= {f"w{at}": (WIDTH, WIDTH) for at in range(LAYERS)}
    made = {name: normal(*size) for name, size in sizes.items()}
    ids = "int64[batch_size,sequence_length]"
    graph = f"""({ids} input_ids, {ids} position_ids, {ports(PAST)},
        int64[batch_size,"past_sequence_length + sequence_length"] attention_mask)
        => (float[batch_size,sequence_length,{WORDS}] logits, {ports(PRESENT)}) {{
        e = Gather(words, input_ids)  p = Gather(places, position_ids)  ep = Add(e, p)
        seen = Cast<to=1>(attention_mask)  sum = ReduceSum(seen, one)  wide = Unsqueeze(sum, one)
        all = Add(ep, wide)  h0 = Unsqueeze(all, one)
        {"".join(LAYER.format(at, at + 1) for at in range(LAYERS))}
        last = Squeeze(h{LAYERS}, one)  logits = MatMul(last, head)
    }}"""
    save_model("decoder.onnx", graph, made | {"one": np.int64([1])})
    return made


def greedy(weights, prompt, count):
    tokens, caches, seen = list(prompt), [np.zeros((0, WIDTH))] * LAYERS, 0
    for _ in range(count):
        hidden = weights["words"][tokens[seen:]] + weights["places"][seen : len(tokens)]
        hidden, seen = hidden + len(tokens), len(tokens)
        for at in range(LAYERS):
            caches[at] = np.concatenate([caches[at], hidden @ weights[f"w{at}"]])
            hidden = np.sin(hidden + caches[at].mean(0))
        tokens.append(int((hidden[-1] @ weights["head"]).argmax()))
    return tokens[len(prompt) :]


@pytest.mark.parametrize("release", ["", "10.16"])
def test_each_step_gets_the_cache_of_the_one_before(python, weights, release):
    program = on_stand_in(python, release) if release else python
    prompts = np.int64([[3, 1, 4, 1, 5], [9, 2, 6, 5, 3]])
    np.save("prompts.npy", prompts)
    options = ("--generate", "5:9", "--batch", 2, "--input", "input_ids=prompts.npy")
    found = program.result("bench", "decoder.onnx", *options, *BRIEFLY)["generation"]
    assert found["tokens"] == greedy(weights, prompts[0], 9)
    assert len(set(found["tokens"])) > 3
    assert found["tokens_per_s"] == pytest.approx(2000 / found["token_ms"]["median"])
    assert found["first_token_ms"]["median_interval"]


def test_an_engine_is_built_for_every_step(python, weights):
    trt = on_stand_in(python, "11.4")
    trt("build", "decoder.onnx", "--generate", "4:6", "-o", "d.engine")
    assert trt.result("bench", "d.engine", "--generate", "4:6", *BRIEFLY)["generation"]["tokens"]
    assert "profile" in trt.error("bench", "d.engine", "--generate", "4:60")


def test_tensorrt_rtx_takes_the_profile(rtx, weights):
    rtx("build", "decoder.onnx", "--generate", "8:8", "-o", "d.engine")
    shown = rtx("inspect", "d.engine").stdout
    assert re.search(r"input_ids.*int64.*logits.*float32", shown, re.S)


def test_a_check_and_a_calibration_run_on_real_caches(cpu, weights):
    options = ("decoder.onnx", "--generate", "4:8")
    found = cpu.result("check", *options, "--precision", "fp16")["check"]
    assert (found["verdict"], found["samples"]) == ("match", 16)
    np.savez("text.npz", input_ids=np.arange(96).reshape(4, 24) % WORDS)
    lowered = ("--precision", "int8", "--calib", "text.npz", "--no-check", "-o", "q.onnx")
    assert cpu.result("convert", *options, *lowered)["precision"]["conversion"]["nodes"]["int8"]


def test_plain_bench_groups_the_inputs_and_suggests_what_runs(cpu, weights):
    error = cpu.error("bench", "decoder.onnx")
    assert "past_key_values.0.key and 3 like it" in error
    cpu(*shlex.split(error.splitlines()[-1])[1:], *BRIEFLY)
    cpu("bench", "decoder.onnx", *re.search(r"--generate \S+", error)[0].split(), *BRIEFLY)


def test_a_model_with_no_logits_is_not_offered_generation(cpu):
    graph = "(int64[1,4] input_ids, float[1,n] past_key) => (float[1,n] y) { y = Relu(past_key) }"
    save_model("m.onnx", graph)
    assert "--generate" not in cpu.error("bench", "m.onnx")
    assert "optimum-cli" in cpu.error("bench", "m.onnx", "--generate", "4:4")


@pytest.mark.parametrize("option", ["--streams=2", "--rate=5", "--dim=sequence_length=3"])
def test_options_that_would_do_nothing_are_refused(cpu, weights, option):
    assert option.split("=")[0] in cpu.error("bench", "decoder.onnx", "--generate", "4:4", option)
    assert not list(Path().glob("cache/**/*.engine"))
