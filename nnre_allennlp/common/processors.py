"""Counts the CPUs that this process may use, and those that other processes leave to it."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
CPU_TIMES_PATH = Path("/proc/stat")
MIN_SAMPLE_INTERVAL = 0.25
"""Seconds. The kernel reports CPU times in hundredths of a second."""
IDLE_LOAD = 0.35
"""A CPU counts as free if other processes use at most this fraction of it."""


def count_usable_cpus() -> int:
    """Return the number of CPUs that the affinity mask and the cgroup quotas allow."""
    return min([os.process_cpu_count() or 1, *map(math.ceil, _iter_cgroup_quotas())])


def configure_thread_environment() -> None:
    """Set the defaults of the libraries' thread pools. A command calls it before importing them."""
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # spin-waiting is slow on a busy machine
    if (cpu_count := count_usable_cpus()) < (os.process_cpu_count() or 1):
        os.environ.setdefault("OMP_NUM_THREADS", str(cpu_count))  # OpenMP ignores quotas
    if thread_count := os.environ.get("OMP_NUM_THREADS"):
        os.environ.setdefault("RAYON_NUM_THREADS", thread_count)  # the tokenizers' pool


class _CpuSample(NamedTuple):
    wall_seconds: float
    other_seconds: float


class LoadMonitor:
    """Measures the load that other processes put on this process's CPUs. Only Linux reports it."""

    def __init__(self) -> None:
        self._sample, self._busy_count = _take_sample(), 0

    def count_free_cpus(self) -> int:
        """Return the number of CPUs left free since the previous measurement, at least 1."""
        if time.monotonic() - self._sample.wall_seconds >= MIN_SAMPLE_INTERVAL:
            start, end = self._sample, _take_sample()
            load = (end.other_seconds - start.other_seconds) / (
                end.wall_seconds - start.wall_seconds
            )
            self._sample, self._busy_count = end, max(math.ceil(load - IDLE_LOAD), 0)
        return max((os.process_cpu_count() or 1) - self._busy_count, 1)


def _take_sample() -> _CpuSample:
    other_seconds = 0.0
    with suppress(OSError):
        rows = [line.split() for line in CPU_TIMES_PATH.read_text().splitlines()]
        names = {f"cpu{index}" for index in os.sched_getaffinity(0)}
        # The first three columns are user, nice and system time.
        tick_count = sum(int(ticks) for row in rows if row[0] in names for ticks in row[1:4])
        other_seconds = tick_count / os.sysconf("SC_CLK_TCK") - time.process_time()
    return _CpuSample(time.monotonic(), other_seconds)


def _iter_cgroup_quotas() -> Iterator[float]:
    """Yield each quota, in CPUs, of this process's cgroup and its ancestors."""
    with suppress(OSError):
        for line in CGROUP_MEMBERSHIP_PATH.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers:  # cgroup v2
                root, names = CGROUP_ROOT, ["cpu.max"]
            elif "cpu" in controllers.split(","):
                root, names = CGROUP_ROOT / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            else:
                continue
            path = Path(group.lstrip("/"))
            for directory in (path, *path.parents):  # a container may see only the root
                with suppress(OSError, ValueError):  # no quota is "max" in v2, and -1 in v1
                    texts = [(root / directory / name).read_text() for name in names]
                    quota, period = map(int, " ".join(texts).split())
                    if quota > 0:
                        yield quota / period
