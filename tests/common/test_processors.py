import os
from types import SimpleNamespace

import pytest

from nnre_allennlp.common import processors

V1_PERIOD = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.fixture
def create_cgroup(tmp_path, monkeypatch):
    """Return a function that describes a cgroup of a machine with eight CPUs."""
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(processors, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(processors, "CGROUP_MEMBERSHIP_PATH", tmp_path / "membership")

    def create_cgroup(membership, files):
        for name, contents in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(contents)

    return create_cgroup


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("", {}, 8),
        ("0::/", {"cpu.max": "max 100000\n"}, 8),
        ("0::/", {"cpu.max": "1600000 100000\n"}, 8),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/a/b", {"a/cpu.max": "250000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 3),
        ("3:cpu,cpuacct:/docker/id", V1_PERIOD | {"cpu/cpu.cfs_quota_us": "200000\n"}, 2),
        ("3:cpu:/", V1_PERIOD | {"cpu/cpu.cfs_quota_us": "-1\n"}, 8),
    ],
)
def test_count_usable_cpus_obeys_quotas(membership, files, expected, create_cgroup):
    create_cgroup(membership, files)
    assert processors.count_usable_cpus() == expected


@pytest.mark.parametrize(
    ("quota", "environment", "expected"),
    [("max", {}, None), ("200000", {}, "2"), ("200000", {"OMP_NUM_THREADS": "5"}, "5")],
)
def test_configure_thread_environment_sets_defaults(
    quota, environment, expected, create_cgroup, monkeypatch
):
    create_cgroup("0::/", {"cpu.max": f"{quota} 100000"})
    monkeypatch.setattr(os, "environ", dict(environment))
    processors.configure_thread_environment()
    assert os.environ.get("OMP_NUM_THREADS") == os.environ.get("RAYON_NUM_THREADS") == expected


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux reports the load")
@pytest.mark.parametrize(("other_load", "expected"), [(0, 3), (0.1, 3), (0.7, 2), (1, 2), (3, 1)])
def test_load_monitor_counts_only_other_processes(other_load, expected, tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0, process_time=lambda: 0)
    monkeypatch.setattr(processors, "time", clock)
    monkeypatch.setattr(processors, "CPU_TIMES_PATH", path := tmp_path / "stat")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})
    monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
    path.write_text("cpu0 0 0 0 0\ncpu3 0 0 0 0\n")
    monitor = processors.LoadMonitor()
    clock.monotonic, clock.process_time = lambda: 1, lambda: 2
    tick_count = round((other_load + 2) * os.sysconf("SC_CLK_TCK"))
    path.write_text(f"cpu0 {tick_count} 0 0 999\ncpu3 999 0 0 0\n")
    assert monitor.count_free_cpus() == expected
