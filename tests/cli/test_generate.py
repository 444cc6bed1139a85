"""Decoders with past and present tensors."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from decoder import WORDS, greedy, save_decoder
from releases import on_stand_in
from support import BRIEFLY, save_model


@pytest.fixture
def weights():
    return save_decoder()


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
