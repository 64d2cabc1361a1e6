"""Medians and peak memory, of calls and of whole processes."""

import ctypes
import os
import platform
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil
import torch


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def synchronize(device):
    if device.type != "cpu":
        getattr(torch, device.type).synchronize()


def of_calls(calls, device, budget_s, *, least=3):
    """The times of each ``call(run)``. They take turns, so drift hits them all."""
    times = [[] for _ in calls]
    while len(times[0]) < least or sum(times[0]) < budget_s:
        for call, own in zip(calls, times, strict=True):
            synchronize(device)
            start = time.perf_counter()
            call(len(own) + 1)
            synchronize(device)
            own.append(time.perf_counter() - start)
    return times


def added_megabytes(call, device):
    """The most memory that a call adds: on the device if it is CUDA, else to the process."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        call()
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier work freed would hide the call's
    process = psutil.Process()
    before = process.memory_info().rss
    return max(_peak_bytes(process, call) - before, 0) / 1e6


def _peak_bytes(process, work):
    sizes, done = [0], threading.Event()

    def watch():
        with suppress(psutil.Error):
            while not done.wait(0.002):
                sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(sizes)


def of_processes(commands, folder, runs):
    """The cost of ``python *arguments`` by name. They take turns, so drift hits them all."""
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads()), "DRUMVAE_CACHE": str(folder)}

    def start(arguments):
        command = [sys.executable, *map(str, arguments)]
        return psutil.Popen(
            command, cwd=folder, env=os.environ | threads, stdout=subprocess.DEVNULL
        )

    def finish(process):
        if process.wait():
            raise RuntimeError(f"{process.args} failed.")

    peaks = {}
    for name, arguments in commands.items():
        process = start(arguments)
        peaks[name] = _peak_bytes(process, lambda process=process: finish(process)) / 1e6
    calls = [lambda _, given=given: finish(start(given)) for given in commands.values()]
    times = of_calls(calls, torch.device("cpu"), 0, least=runs)
    return {
        name: Cost(statistics.median(own), peaks[name])
        for name, own in zip(commands, times, strict=True)
    }
