#!/usr/bin/env python3
"""Checks the kernel-trace on the PATH on a real NVIDIA GPU, which it needs to itself. Exits 1 at a miss.

It needs nvcc, ncu, and PyTorch and Triton in this Python.
"""

import argparse
import csv
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
JOBS = [sys.executable, str(HERE / "jobs.py")]
STEP = ["--range", "step"]
LIMIT_SECONDS = 100
misses: list[str] = []


class Trace(NamedTuple):
    status: int
    records: list[dict[str, Any]]
    log: str

    def launches(self, kernel: str) -> int:
        return sum(
            r["launches"]
            for r in self.records
            if "kernel" in r and kernel in r["kernel"]
        )


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    limited = ["timeout", "--kill-after=5", str(LIMIT_SECONDS), *command]
    return subprocess.run(limited, capture_output=True, text=True, check=False)


def trace(command: list[str], options: list[str]) -> Trace:
    done = run(["kernel-trace", *options, "--", *command])
    return Trace(
        done.returncode,
        [json.loads(line) for line in done.stdout.splitlines()],
        done.stderr,
    )


def report(name: str, is_met: bool, found: str) -> None:
    print(f"{name:<34} {'met' if is_met else 'MISSED':<7}{found}", flush=True)
    if not is_met:
        misses.append(name)


def expect(
    command: list[str],
    options: list[str],
    kernel: str,
    launches: range,
    error: str = "",
) -> None:
    """Checks the count of the kernels whose name holds `kernel`, and that the trace is whole or says `error`."""
    result = trace(command, options)
    said = result.records[-1].get("error", "") if result.records else "no record"
    is_met = (
        result.launches(kernel) in launches
        and result.status == bool(error)
        and error in said
    )
    name = " ".join([Path(word).name for word in command[-2:]] + options)
    log = "" if is_met else "\n" + result.log[-800:]
    report(
        name,
        is_met,
        f"exit {result.status}, {result.launches(kernel)} launches. {said}{log}",
    )


def exactly(count: int) -> range:
    return range(count, count + 1)


def check_counts(kernels: str, model: list[str]) -> None:
    cases: list[tuple[Any, ...]] = [
        ([kernels, "plain", "100"], [], "void work<50000>(float*)", exactly(100)),
        ([kernels, "streams", "4000"], [], "work", exactly(4000)),
        ([kernels, "graphs", "50"], [], "tiny", exactly(530)),
        ([kernels, "graphs", "50"], STEP, "", exactly(500)),
        ([kernels, "ranges", "0"], STEP, "", exactly(15)),
        ([kernels, "plain", "1"], STEP, "", exactly(0), "never occurred"),
        ([kernels, "fork", "100"], [], "", exactly(200)),
        ([kernels, "_exit", "100"], [], "", exactly(100)),
        ([kernels, "reset", "100"], [], "", exactly(200)),
        ([kernels, "refused", "100"], [], "", exactly(100)),
        ([kernels, "unsynchronised", "100"], [], "", exactly(100)),
        ([kernels, "kill", "20000"], [], "", range(16000, 20001), "SIGKILL"),
        ([kernels, "graph-empty"], [], "", exactly(1)),
        ([kernels, "graph-memset"], [], "", exactly(1)),
        ([kernels, "graph-steered"], [], "", exactly(1), "conditional nodes"),
        ([*JOBS, "pool"], [], "sin_kernel", exactly(40)),
        ([*JOBS, "with_triton"], [], "double", exactly(20)),
        ([*JOBS, "workers"], [], "sin_kernel", exactly(60)),
        ([*JOBS, "backward"], STEP, "cos_kernel", exactly(3)),
        ([*JOBS, "graphs"], STEP, "sin_kernel", exactly(14)),
        # CUPTI serves the first profiler that asks, so torch.profiler gets nothing and the trace stays whole.
        ([*JOBS, "profiler"], [], "sin_kernel", exactly(20)),
        ([*JOBS, "profiler_first"], [], "sin_kernel", exactly(10)),
    ]
    if model:
        some = range(1000, sys.maxsize)
        cases.append((model, [], "", some))
        cases.append((["env", "PROFILE=/dev/null", *model], [], "", some))
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda case: expect(*case), reversed(cases)))


def check_peaks(kernels: str) -> None:
    for mode in ("hold-plain", "hold-pool", "hold-mapped"):
        records = trace([kernels, mode, "64"], []).records
        peaks = [r.get("peak_device_mib") for r in records if r["part"] == "job"]
        report(f"device memory, {mode}", peaks == [64], f"{peaks} MiB")


def check_memory(kernels: str) -> None:
    """Both runs are long enough for CUPTI's own pools to have filled."""
    for mode, options, counts in [
        ("tiny", [], (10**6, 10**7)),
        ("graphs", STEP, (3 * 10**5, 10**6)),
    ]:
        peaks = []
        for count in counts:
            result = trace([kernels, mode, str(count)], options)
            peak = re.search(r"peak kB (\d+)", result.log)
            peaks.append(
                int(peak[1]) / 1024 if peak and result.status == 0 else float("nan")
            )
        is_met = peaks[1] < peaks[0] * 1.1 and result.launches("") == 10**7
        found = (
            f"{peaks[0]:.0f} MB after {counts[0]}, {peaks[1]:.0f} MB after {counts[1]}"
        )
        report(
            f"memory, {mode}",
            is_met,
            found + ("" if is_met else "\n" + result.log[-800:]),
        )


def check_times(kernels: str) -> None:
    command = [kernels, "sizes", "20"]
    options = "--clock-control none --cache-control none --metrics gpu__time_duration.sum --print-units base"
    lines = run(["ncu", "--csv", *options.split(), *command]).stdout.splitlines()
    rows = list(csv.DictReader(line for line in lines if line.startswith('"')))
    records = [r for r in trace(command, []).records if "kernel" in r]
    report(
        "kernels to compare with ncu",
        len(records) == 3 and len(rows) == 60,
        f"{len(records)}",
    )
    for record in records if rows else []:
        name = record["kernel"].split("(")[0]
        times = [
            float(row["Metric Value"].replace(",", ""))
            for row in rows
            if name in row["Kernel Name"]
        ]
        ours, theirs = record["time_ms"] * 1000, statistics.mean(times) / 1000
        found = f"{ours:.2f} us, ncu {theirs:.2f} us: {ours / theirs - 1:+.2%}"
        report(name, abs(ours / theirs - 1) <= 0.02, found)


def wall_times(command: list[str], pairs: int) -> tuple[float, float, str]:
    """The median times without and with tracing, run in turn, and their spread in words."""
    times: tuple[list[float], list[float]] = ([], [])
    for pair in range(pairs):
        for is_traced in (pair % 2, 1 - pair % 2):
            start = time.perf_counter()
            run(["kernel-trace", "--"] * is_traced + command).check_returncode()
            times[is_traced].append(time.perf_counter() - start)
    plain, traced = map(statistics.median, times)
    spread = " and ".join(f"{min(side):.2f} to {max(side):.2f}" for side in times)
    return (
        plain,
        traced,
        f"{plain:.3f} s, traced {traced:.3f} s: {traced / plain - 1:+.1%} ({spread})",
    )


def check_wall(kernels: str, model: list[str], pairs: int) -> None:
    for name, command in [
        ("125 us kernels", [kernels, "plain", "24000"]),
        ("the model", model),
    ]:
        if command:
            plain, traced, found = wall_times(command, pairs)
            report(f"wall time, {name}", traced <= plain * 1.03, found)
    for name, count in [("one launch", 1), ("500,000 empty kernels", 500_000)]:
        print(
            f"wall time, {name}: {wall_times([kernels, 'tiny', str(count)], pairs)[2]}",
            flush=True,
        )


def main() -> int:
    parts = ["counts", "memory", "times", "wall"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--model", help="a training script to trace too, which obeys PROFILE=FILE"
    )
    parser.add_argument(
        "--pairs",
        type=int,
        default=5,
        help="runs with and without tracing, for wall times",
    )
    args = parser.parse_args()
    if (
        not all(map(shutil.which, ["nvidia-smi", "nvcc", "ncu"]))
        or run(["nvidia-smi", "-L"]).returncode
    ):
        print(
            "skipped the checks of kernel-trace: they need an NVIDIA GPU, nvcc and ncu"
        )
        return 0
    model = [sys.executable, args.model] if args.model else []
    with tempfile.TemporaryDirectory() as folder:
        kernels = f"{folder}/kernels"
        build = [
            "nvcc",
            "-O2",
            "-arch=native",
            str(HERE / "kernels.cu"),
            "-o",
            kernels,
            "-ldl",
            "-lcuda",
        ]
        subprocess.run(build, check=True)
        if "counts" in args.only:
            check_counts(kernels, model)
            check_peaks(kernels)
        if "times" in args.only:
            check_times(kernels)
        if "wall" in args.only:
            check_wall(kernels, model, args.pairs)
        if "memory" in args.only:
            check_memory(kernels)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
