"""Logs, a stand-in tegrastats and stand-in sysfs trees. No real Jetson has run any of this."""

import os
import re
import sys
from pathlib import Path

import pytest
from support import BRIEFLY, BUILD, shared_data

ORIN = {
    "VDD_GPU_SOC": 4000,
    "VDD_CPU_CV": 1500,
    "VIN_SYS_5V0": 4500,
    "NC": 0,
    "VDDQ_VDD2_1V8AO": 500,
}
ORIN_LINE = "RAM 1/2MB (lfb 4x4MB) SWAP 0/9MB CPU [0%@2201,off] gpu@39.6C " + " ".join(
    f"{rail} {mw}mW/1mW" for rail, mw in ORIN.items()
)
ODD_LINE = "RAM 1/2MB VDD_A 1000/1 VDD_B 2000/1 VDD_ALL 3500/1"


STAND_INS = {
    f"TRTDYNO_{name.upper()}": str(BUILD / "lib" / f"libstand_in_{name}.so")
    for name in ("cuda", "nvml")
}


def listed_totals():
    table = shared_data("tegrastats/README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\w+\.log) \| [^|]+ \| (\d+) \| (\w+)", table, re.MULTILINE)
    return [
        (shared_data("tegrastats") / name, int(lines), int(mw) if mw.isdigit() else None)
        for name, lines, mw in rows
    ]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{text}\n")


@pytest.fixture
def board(cpu):
    """The program on a machine whose files are under root/, and whose programs are in bin/."""
    cpu.env |= {
        "TRTDYNO_SYSROOT": str(Path("root").absolute()),
        "PATH": str(Path("bin").absolute()),
    }
    return cpu


def install_tegrastats(text, lines=10**9):
    """It replays `text` at the interval asked for, and ends after so many lines."""
    script = f"""#!{sys.executable}
import itertools, os, sys, time
open("started", "w").write(f"{{os.getpid()}} {{' '.join(sys.argv[1:])}}")
for line in itertools.islice(itertools.cycle({text.splitlines()!r}), {lines}):
    print(line, flush=True)
    time.sleep(int(sys.argv[2]) / 1000)
"""
    write("bin/tegrastats", script)
    Path("bin/tegrastats").chmod(0o755)


def install_hwmon(rails):
    for index, (rail, mw) in enumerate(rails.items()):
        chip, channel = divmod(index, 3)
        folder = f"root/sys/bus/i2c/drivers/ina3221/1-004{chip}/hwmon/hwmon{7 - chip}"
        write(f"{folder}/in{channel + 1}_label", rail)
        write(f"{folder}/in{channel + 1}_input", 5000)
        write(f"{folder}/curr{channel + 1}_input", mw // 5)
        write(f"{folder}/in7_label", "sum of shunt voltages")


def first_total(program, *arguments, env=None):
    return program.json("power", *arguments, env=env)["power"]["samples"][0]["total_mw"]


def test_every_real_log_gives_its_listed_total_saved_or_replayed(board):
    logs = listed_totals()
    assert len(logs) == 19
    for log, lines, total in logs:
        samples = board.json("power", log)["power"]["samples"]
        assert (len(samples), samples[0]["total_mw"]) == (lines, total), log
        install_tegrastats(log.read_text())
        if total is None:
            assert "only to root" in board.error("power", status=3)
        else:
            assert first_total(board, "--duration", "1ms") == total, log


@pytest.mark.parametrize(
    "content",
    [
        f"{ORIN_LINE}\r\n".encode("utf-16"),
        f"\ufeff{ORIN_LINE}".encode(),
        f"$ sudo tegrastats\n\n{ORIN_LINE}\n^C".encode(),
        ORIN_LINE.replace(" VIN", "\nVIN").encode(),
        f'"{ORIN_LINE}",,'.encode(),
    ],
)
def test_a_log_is_read_however_it_was_saved(cpu, content):
    Path("log").write_bytes(content)
    (sample,) = cpu.json("power", "log")["power"]["samples"]
    assert sample == {"total_mw": 10000, "rails": {rail: mw for rail, mw in ORIN.items() if mw}}


def test_a_line_cut_short_has_no_total_and_falls_to_no_other_rule(cpu):
    line = "RAM 1/2MB VDD_GPU 1/1 VDD_CPU_SOC_MSS 2/2 VIN_SYS_5V0 3/3 VIN 20/20"
    write("log", f"{line}\n{line[:-4]}")
    document = cpu.json("power", "log")
    assert [sample["total_mw"] for sample in document["power"]["samples"]] == [20, None]
    assert "1 of 2 readings" in document["warnings"][0]


def test_an_unknown_board_has_no_total_until_its_rails_are_named(cpu):
    write("log", ODD_LINE)
    done = cpu("power", "log")
    assert "VDD_ALL" in done.stdout
    assert "--rails" in done.stderr
    assert first_total(cpu, "log") is None
    assert first_total(cpu, "log", "--rails", "VDD_A,VDD_B") == 3000
    assert 'no rail "VDD_C"' in cpu.error("power", "log", "--rails", "VDD_C")
    write("log", "something else")
    assert "no tegrastats report" in cpu.error("power", "log")


def test_each_kind_of_sysfs_tree(board):
    old = "root/sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0"
    for channel, (rail, mw) in enumerate({"POM_5V_GPU": 100, "POM_5V_IN": 4100}.items()):
        write(f"{old}/rail_name_{channel}", rail)
        write(f"{old}/in_power{channel}_input", mw)
    assert first_total(board, "--duration", "1ms") == 4100
    Path("root").rename("nano")

    install_hwmon({"VDD_GPU": 2000, "VDD_CPU_SOC_MSS": 6000, "VIN_SYS_5V0": 5000})
    assert first_total(board, "--duration", "1ms") == 13000
    write("root/sys/bus/i2c/drivers/ina238/2-0044/hwmon/hwmon5/power1_input", 19_780_000)
    assert first_total(board, "--duration", "1ms") == 19780


def test_energy_and_conditions_on_a_jetson(board, net):
    install_hwmon(ORIN)
    write("root/etc/nv_tegra_release", "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic")
    write("root/var/lib/nvpmodel/status", "pmode:0002 fmode:quiet")
    write(
        "root/etc/nvpmodel.conf",
        "< POWER_MODEL ID=0 NAME=MAXN >\n< POWER_MODEL ID=2 NAME=MODE_30W >",
    )
    write("root/sys/class/devfreq/17000000.gpu/cur_freq", 612_000_000)
    write("root/sys/kernel/debug/bpmp/debug/clk/emc/rate", 3_199_000_000)
    write("root/sys/class/thermal/thermal_zone1/type", "gpu-thermal")
    write("root/sys/class/thermal/thermal_zone1/temp", 48500)
    result = board.result(
        "bench", net, "--energy", "--batch", 4, "--duration", "2s", "--soak", "100ms"
    )

    energy = result["energy"]
    assert (energy["source"], energy["rule"]) == ("sysfs", "orin")
    assert (energy["mean_w"], energy["idle_w"]) == pytest.approx((10, 10))
    assert energy["rails_w"] == pytest.approx({rail: mw / 1000 for rail, mw in ORIN.items() if mw})
    assert energy["mj_per_sample"] == pytest.approx(energy["mj_per_inference"] / 4)
    assert energy["above_idle_mj_per_inference"] == pytest.approx(0, abs=1e-6)
    assert energy["mj_interval"][0] < energy["mj_per_inference"] < energy["mj_interval"][1]
    conditions = result["conditions"]
    assert (conditions["l4t"], conditions["power_mode"]) == ("36.4.3", "MODE_30W")
    assert [
        conditions[key]["max"] for key in ("gpu_clock_mhz", "memory_clock_mhz", "temperature_c")
    ] == [612, 3199, 48.5]


def test_energy_from_tegrastats_at_a_known_rate(board, net):
    install_tegrastats(ORIN_LINE)
    done = board(
        "bench", net, "--energy", "--power-interval", "15ms", "--rate", 50, "--duration", "2s"
    )
    assert float(re.search(r"energy +([\d.]+) mJ", done.stdout)[1]) == pytest.approx(200, rel=0.2)
    assert "VDDQ_VDD2_1V8AO 0.500 W" in done.stdout
    process, *arguments = Path("started").read_text().split()
    assert arguments == ["--interval", "15"]
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)


def test_a_round_has_the_energy_and_its_members_do_not(board, net):
    install_tegrastats(ORIN_LINE)
    document = board.json("bench", net, net, "--parallel", "--energy", "--threads", 1, *BRIEFLY)
    assert document["round"]["energy"]["mean_w"] == pytest.approx(10)
    assert ["energy" in result for result in document["results"]] == [False, False]


def test_an_unknown_board_shows_its_rails_but_no_energy(board, net):
    install_tegrastats(ODD_LINE)
    result = board.result("bench", net, "--energy", *BRIEFLY)
    assert result["energy"]["mj_per_inference"] is None
    assert result["energy"]["rails_w"]["VDD_ALL"] == pytest.approx(3.5)
    assert any("--rails" in warning for warning in result["warnings"])


def test_a_sensor_that_dies_is_reported_and_the_latency_kept(board, net):
    install_tegrastats(ORIN_LINE, lines=10)
    result = board.result("bench", net, "--energy", *BRIEFLY)
    assert (result["latency_ms"]["count"], "energy" in result) == (12, False)
    assert any("the sensor died" in warning for warning in result["warnings"])


def test_no_sensor_is_an_error_before_the_work(board, net):
    error = board.error("bench", net, "--energy", "--duration", "1h", status=3)
    for reason in ("nvml: it reads only a GPU", "sysfs: there are no", "tegrastats: cannot start"):
        assert reason in error
    install_hwmon({"VDD_IN": 0})
    assert "every reading is zero" in board.error("bench", net, "--energy", status=3)
    assert "--energy" in board.error("bench", net, "--rails", "VDD_IN")


def test_nvml_is_matched_to_cuda_by_uuid(board):
    assert board.json("power", "--duration", "50ms", env=STAND_INS)["power"]["mean_mw"] == 250_000


def test_a_card_in_a_tegra_is_read_through_nvml(board):
    write("root/etc/nv_tegra_release", "# R36 (release), REVISION: 4.0")
    install_hwmon({"VDD_IN": 5000})
    assert first_total(board, "--duration=50ms", env=STAND_INS) == 250_000
    assert (
        first_total(board, "--duration=50ms", env=STAND_INS | {"STAND_IN_INTEGRATED": "1"}) == 5000
    )
