"""`bench --energy` against GPU 0's own counter, read here over 15 s before it and 15 s after."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median
from typing import Any

from harness import Words, make_parser, print_table, run_trtdyno

WINDOW_S = 15


class Counter:
    def __init__(self) -> None:
        self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self._device = ctypes.c_void_p()
        if self._nvml.nvmlInit_v2() or self._nvml.nvmlDeviceGetHandleByIndex_v2(
            0, ctypes.byref(self._device)
        ):
            raise SystemExit("NVML does not work here")

    def _read_mj(self) -> int:
        mj = ctypes.c_ulonglong()
        if self._nvml.nvmlDeviceGetTotalEnergyConsumption(self._device, ctypes.byref(mj)):
            raise SystemExit("this GPU has no energy counter")
        return mj.value

    def _next_tick(self) -> tuple[float, int]:
        before = self._read_mj()
        while (mj := self._read_mj()) == before:
            pass
        return time.monotonic(), mj

    def mean_mw(self, seconds: float) -> float:
        start, first = self._next_tick()
        time.sleep(seconds)
        end, last = self._next_tick()
        return (last - first) / (end - start)


def bench(command: Words, *options: str) -> dict[str, Any]:
    return dict(run_trtdyno([*command, *options]).report["results"][0])


def reference_mj(counter: Counter, command: Words, lead_s: float) -> float:
    """`lead_s` is longer than the command takes to load, and shorter than it then runs on."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bench, command, "--duration", f"{WINDOW_S + lead_s + 0.3}s")
        time.sleep(lead_s)
        return counter.mean_mw(WINDOW_S) / float(running.result()["throughput"]["inferences_per_s"])


def sampling_effect(command: Words, pairs: int) -> float:
    def median_ms(*options: str) -> float:
        return float(bench(command, "--duration", "1.5s", *options)["latency_ms"]["median"])

    return median(median_ms("--energy") / median_ms() for _ in range(pairs)) - 1


def row(counter: Counter, command: Words, lead_s: float, pairs: int) -> list[str]:
    # These runs also bring the GPU to its working temperature.
    effect = sampling_effect(command, pairs)
    before = reference_mj(counter, command, lead_s)
    result = bench(command, "--energy", "--soak", "2s")
    truth = mean([before, reference_mj(counter, command, lead_s)])
    energy = result["energy"]
    ours, (low, high) = energy["mj_per_inference"], energy["mj_interval"]
    product = energy["sampled_w"] * result["latency_ms"]["median"]
    return [
        result["id"],
        f"{result['wall_ms']['measure'] / 1000:.1f}",
        f"{ours:.1f} ±{(high - low) / 2:.1f}",
        f"{truth:.1f}",
        f"{ours / truth - 1:+.1%}",
        f"{product / truth - 1:+.1%}",
        f"{effect:+.2%}",
    ]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--lead", type=float, default=3, help="seconds to allow for loading")
    parser.add_argument("--pairs", type=int, default=3, help="of runs with and without sampling")
    arguments = parser.parse_args()
    counter = Counter()
    heading = [
        "Model",
        "Measuring, s",
        "mJ",
        "Counter, mJ",
        "Error",
        "Error of power x latency",
        "Latency with sampling",
    ]
    commands = [[*arguments.trtdyno, "bench", model] for model in arguments.models]
    print_table(
        [heading, *(row(counter, command, arguments.lead, arguments.pairs) for command in commands)]
    )


if __name__ == "__main__":
    main()
