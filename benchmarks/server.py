"""The throughput of `nnre serve` with concurrent clients, as a ratio to `pipe` in the same run.

python benchmarks/server.py runs/lstm data/conll04/train.json

Each client keeps one connection open, and sends its next request when it has a response. Rounds
alternate between `pipe` and the service, with one model thread each. Linux only: the server's CPU
time is read from /proc.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

import nnre_allennlp
from nnre_allennlp.formats import read_documents
from nnre_allennlp.formats.records import to_record

Record = dict[str, Any]


@contextmanager
def start_server(model_path: str) -> Iterator[tuple[int, int]]:
    """Serve `model_path` on a free loopback port, and yield the process id and the port."""
    script = "import sys; from nnre_allennlp.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "serve", model_path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, int(process.stderr.readline().rpartition(":")[2])
        finally:
            process.terminate()


def read_cpu_seconds(process_id: int) -> float:
    """Return the user and system time of all threads of `process_id`."""
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def send_requests(port: int, bodies: list[bytes], client_count: int) -> list[Record]:
    """Post `bodies` from `client_count` clients, and return all records in order.

    The clients use bare streams, because an HTTP library would compete with the server for CPU.
    """
    responses, queue = [b""] * len(bodies), enumerate(bodies)
    head = b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"

    async def run_client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for index, body in queue:
            writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
            headers = await reader.readuntil(b"\r\n\r\n")
            if not headers.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(headers.decode())
            length = int(headers.lower().partition(b"content-length:")[2].split()[0])
            responses[index] = await reader.readexactly(length)
        writer.close()

    await asyncio.gather(*(run_client() for _ in range(client_count)))
    return [record for response in responses for record in json.loads(response)]


def split_scores(record: Record) -> tuple[str, list[float]]:
    """Return `record` as JSON without its scores, and the scores."""
    record = json.loads(json.dumps(record))
    scores = [item.pop("score") for item in record["entities"] + record["relations"]]
    return json.dumps(record), scores


def compare_records(actual: list[Record], expected: list[Record]) -> tuple[int, float]:
    """Return how many records differ apart from scores, and the others' largest score change."""
    mismatch_count, differences = 0, [0.0]
    for pair in zip(actual, expected, strict=True):
        (actual_json, actual_scores), (expected_json, expected_scores) = map(split_scores, pair)
        if actual_json == expected_json:
            differences += [abs(a - b) for a, b in zip(actual_scores, expected_scores, strict=True)]
        else:
            mismatch_count += 1
    return mismatch_count, max(differences)


def format_range(values: list[float]) -> str:
    """Return the median, minimum and maximum of `values`."""
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def main() -> None:
    """Print one table row for each request size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--request-sizes", type=int, nargs="+", default=[1, 8])
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ.pop("NNRE_TOKEN", None)

    texts = [document.text for document in read_documents(arguments.corpus)]
    model = nnre_allennlp.load(arguments.model)
    print(
        "| texts per request | pipe, texts/s | rate / pipe's | rate per CPU second / pipe's "
        "| different records | largest score difference |\n" + "|---" * 6 + "|"
    )
    with start_server(arguments.model) as (process_id, port):
        for request_size in arguments.request_sizes:
            groups = batched(({"text": text} for text in texts), request_size, strict=False)
            bodies = [json.dumps(group).encode() for group in groups]
            rounds = []
            for _ in range(1 + arguments.rounds):  # The first round fills caches.
                start_time, start_cpu = time.perf_counter(), time.process_time()
                expected = list(map(to_record, model.pipe(texts)))
                pipe_time = time.perf_counter() - start_time
                pipe_cpu = time.process_time() - start_cpu

                start_time, start_cpu = time.perf_counter(), read_cpu_seconds(process_id)
                actual = asyncio.run(send_requests(port, bodies, arguments.clients))
                time_ratio = pipe_time / (time.perf_counter() - start_time)
                cpu_ratio = pipe_cpu / (read_cpu_seconds(process_id) - start_cpu)
                comparison = compare_records(actual, expected)
                rounds.append((len(texts) / pipe_time, time_ratio, cpu_ratio, *comparison))
            rates, time_ratios, cpu_ratios, mismatches, differences = zip(*rounds[1:], strict=True)
            print(
                f"| {request_size} | {statistics.median(rates):.0f} | {format_range(time_ratios)} "
                f"| {format_range(cpu_ratios)} | {max(mismatches)} of {len(texts)} "
                f"| {max(differences):.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
