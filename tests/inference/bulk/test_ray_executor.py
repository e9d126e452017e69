"""Real clusters on loopback. Ray changes the process that starts it, so each run has its own."""

import ipaddress
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nnre_allennlp.cli import main
from nnre_allennlp.common.batching import GROUP_CHARACTER_COUNT
from tests.support.small_models import (
    FIXTURES,
    ROOT,
    patch_load_archive,
    read_records,
    write_records,
)

NNRE = "import sys; from nnre_allennlp.cli import main; sys.exit(main())"
CLUSTER = """
import json, sys
from nnre_allennlp.inference.bulk.cluster import connect_to_ray

with connect_to_ray(1):
    import ray, psutil  # Ray brings psutil

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    cluster = {
        "address": ray.get_runtime_context().gcs_address,
        "hosts": [end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end],
        "programs": [word for process in processes for word in process.cmdline()[:3]],
    }
    print(json.dumps(cluster), flush=True)
    sys.stdin.read()
"""
RECORDS = read_records(FIXTURES / "test.jsonl")[:30]
# Spaces make a group of every third text, and cost the model nothing.
TEXTS = [record["text"] + " " * (GROUP_CHARACTER_COUNT // 3) for record in RECORDS]


@pytest.fixture
def environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT), "MODEL_LOG_DIRECTORY": str(tmp_path)}
    return {key: value for key, value in os.environ.items() if key != "RAY_ADDRESS"} | ours


@pytest.fixture
def predict_here(extractor_archive, predictor, monkeypatch):
    patch_load_archive(predictor._model, monkeypatch)
    return lambda *arguments: main(["predict", str(extractor_archive), *arguments])


def predict_on_ray(environment, *arguments):
    command = [sys.executable, "-c", NNRE, "predict", *arguments, "--ray"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def test_ray_resumed_run_survives_killed_worker(
    extractor_archive, predict_here, environment, capsys
):
    records = [{"id": n, "text": text, "mine": [n, "a"]} for n, text in enumerate(TEXTS)]
    records[16]["id"] = "fatal"
    records[1], records[20] = {"id": "no text"}, ["no record"]
    write_records(Path("texts.jsonl"), records)
    assert predict_here("texts.jsonl", "-o", "expected.jsonl") == 1
    expected = Path("expected.jsonl").read_text()
    Path("actual.jsonl").write_text("".join(expected.splitlines(keepends=True)[:5])[:-9])
    overrides = {"model.type": "tests.support.failing_model.FailingModel"}
    metadata = json.loads(Path(".expected.jsonl.nnre").read_text())
    Path(".actual.jsonl.nnre").write_text(json.dumps(metadata | {"overrides": overrides}))

    failing_overrides = json.dumps(overrides)
    flags = "-o", "actual.jsonl", "--resume", "--workers", "2", "--overrides", failing_overrides
    result = predict_on_ray(environment, extractor_archive, "texts.jsonl", *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith(capsys.readouterr().err)
    assert Path("killed").exists()
    assert Path("actual.jsonl").read_text() == expected
    loads = [line.split() for line in Path("loads").read_text().splitlines()]
    assert 2 <= len(loads) == len(dict(loads)) <= 3
    assert {threads for _, threads in loads} == {"1"}


def test_ray_cluster_uses_loopback_and_accepts_another_run(
    extractor_archive, predict_here, environment
):
    date = {"start": 0, "end": 1, "label": "DATE"}
    entities = [[*record["entities"], date] for record in RECORDS]
    pq.write_table(pa.table({"text": TEXTS, "entities": entities}), "texts.parquet")
    given = "texts.parquet", "--given-entities", "-o"
    assert predict_here(*given, "expected.parquet") == 0

    environment |= {"RAY_AUTH_MODE": "token"}
    # This keeps the run that joins from looking for the machine's outside address.
    joining = environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=environment, **pipes) as head:
        cluster = json.loads(head.stdout.readline())
        hosts = {host.removeprefix("::ffff:") for host in cluster["hosts"]}
        assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
        programs = {Path(word).name for word in cluster["programs"]}
        assert "raylet" in programs and "dashboard.py" not in programs

        joining["RAY_ADDRESS"] = cluster["address"]
        result = predict_on_ray(joining, extractor_archive, *given, "actual.parquet")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert result.stderr.count('no label "DATE"') == 1
    assert pq.read_table("actual.parquet") == pq.read_table("expected.parquet")
