"""Limits PyTorch's threads, which ignore CPU quotas and other processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from nnre_allennlp.common.processors import LoadMonitor, count_usable_cpus


def choose_thread_count(load_monitor: LoadMonitor | None = None) -> int:
    """Return PyTorch's thread count, capped at the usable CPUs unless OMP_NUM_THREADS is set.

    With `load_monitor`, it is also capped at the free CPUs, since every operation waits for its
    slowest thread.
    """
    import torch

    if "OMP_NUM_THREADS" in os.environ:
        return torch.get_num_threads()
    limits = [torch.get_num_threads(), count_usable_cpus()]
    if load_monitor:
        limits.append(load_monitor.count_free_cpus())
    return min(limits)


@contextmanager
def limit_threads(load_monitor: LoadMonitor | None = None) -> Iterator[None]:
    """Use `choose_thread_count(load_monitor)` threads within the block."""
    import torch

    previous_count, thread_count = torch.get_num_threads(), choose_thread_count(load_monitor)
    if thread_count == previous_count:
        yield
        return
    torch.set_num_threads(thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
