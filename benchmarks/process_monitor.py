"""Runs a command, by default on one thread, and samples its output and memory. Requires Linux."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
POLL_INTERVAL = 0.003
MEMORY_POLL_BACKOFF = 50  # limits memory polling to 2% of a core

Command = Sequence[str | Path]


class Sample(NamedTuple):
    seconds: float
    line_count: int
    megabytes: float  # the peak so far, summed over the command's processes


class Timeline(list[Sample]):
    """Samples at the start, at each growth of the output, and at the end."""

    def find_sample(self, line_count: int) -> Sample:
        """Return the first sample with at least `line_count` output lines."""
        return next(sample for sample in self if sample.line_count >= line_count)


def monitor_command(
    command: Command, output: Path, log: Path, is_single_threaded: bool = True
) -> Timeline:
    """Run `command`, which appends lines to `output`. Its messages go to `log`."""
    output.write_bytes(b"")
    environment = os.environ | (SINGLE_THREAD_ENVIRONMENT if is_single_threaded else {})
    timeline, line_count, megabytes = Timeline([Sample(0, 0, 0)]), 0, 0.0
    with log.open("wb") as log_file, output.open("rb") as output_file:
        start = next_memory_poll = time.perf_counter()
        process = subprocess.Popen(command, stdout=log_file, stderr=log_file, env=environment)
        try:
            while True:
                status, now, new_bytes = process.poll(), time.perf_counter(), output_file.read()
                if now >= next_memory_poll:
                    poll_start = time.process_time()
                    megabytes = max(megabytes, sum(_iter_peak_megabytes(process.pid)))
                    next_memory_poll = now + MEMORY_POLL_BACKOFF * (
                        time.process_time() - poll_start
                    )
                if b"\n" in new_bytes or status is not None:
                    line_count += new_bytes.count(b"\n")
                    timeline.append(Sample(now - start, line_count, megabytes))
                if status == 0:
                    return timeline
                if status is not None:
                    raise SystemExit(f"{' '.join(map(str, command))} failed. See {log}.")
                time.sleep(POLL_INTERVAL)
        finally:
            process.terminate()
            process.wait()


def _iter_peak_megabytes(pid: int | str) -> Iterator[float]:
    """Yield the peak resident memory of process `pid` and of each descendant."""
    directory = Path(f"/proc/{pid}")
    with suppress(OSError, IndexError):  # the process has exited
        yield int((directory / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        for thread in (directory / "task").iterdir():
            for child in (thread / "children").read_text().split():
                yield from _iter_peak_megabytes(child)
