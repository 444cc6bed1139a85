from pathlib import Path

import numpy as np
import pytest
from polygraphy.comparator import RunResults
from polygraphy.json import load_json, save_json
from support import save_model

A = np.arange(6, dtype="f").reshape(2, 3)
B = np.array([10, 20, 30], "f")


@pytest.fixture
def add():
    return save_model("add.onnx", "(float[n,3] a, float[3] b) => (float[n,3] y) { y = Add(a, b) }")


@pytest.mark.parametrize("stored", [A, np.asfortranarray(A), A.astype(">f4")])
def test_npy_in_any_order_and_raw_files(cpu, add, stored):
    np.save("a.npy", stored)
    B.tofile("b.bin")
    cpu("run", add, "--input", "a=a.npy", "--input", "b=b.bin", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), A + B)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(cpu, add, save):
    save("in.npz", a=A, b=B)
    cpu("run", add, "--input", "in.npz", "-o", "out.npz")
    np.testing.assert_array_equal(np.load("out.npz")["y"], A + B)


def test_polygraphy_reads_what_we_write_from_what_it_wrote(cpu, add):
    save_json([{"a": A, "b": B}, {"a": A[:1], "b": -B}], "in.json")
    cpu("run", add, "--input", "in.json", "-o", "out.json", "--save-inputs", "again.json")
    first, second = RunResults.load("out.json")["trtdyno"]
    np.testing.assert_array_equal(first["y"], A + B)
    np.testing.assert_array_equal(second["y"], A[:1] - B)
    np.testing.assert_array_equal(load_json("again.json")[1]["b"], -B)


def test_data_of_the_wrong_size_or_type_is_refused(cpu, add):
    np.tile(B, 2).tofile("twice.bin")
    assert "has 24 bytes" in cpu.error("run", add, "--input", "b=twice.bin")
    np.save("whole.npy", B.astype("i"))
    assert "float32" in cpu.error("run", add, "--input", "b=whole.npy")
    np.save("long.npy", np.append(B, B[:1]))
    assert "long.npy" in cpu.error("run", add, "--input", "b=long.npy")
    np.save("long.npy", B)
    Path("cut.npy").write_bytes(Path("long.npy").read_bytes()[:-1])
    assert "save it again" in cpu.error("run", add, "--input", "b=cut.npy")
    np.savez("other.npz", c=B)
    assert "has the arrays c" in cpu.error("run", add, "--input", "other.npz")


def test_generated_inputs_follow_the_seed(cpu, add):
    def generated(seed):
        cpu("run", add, "--seed", seed, "--save-inputs", "in.npz")
        return np.load("in.npz")["a"].tolist()

    assert generated(1) == generated(1) != generated(2)
