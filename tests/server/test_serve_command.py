import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from nnre_allennlp.cli import main
from tests.support.small_models import FIXTURES, assert_same_records, read_records, write_records

SCRIPT = "import sys; from nnre_allennlp.cli import main; sys.exit(main())"


@pytest.fixture(autouse=True)
def unset_token(monkeypatch):
    monkeypatch.delenv("NNRE_TOKEN", raising=False)


def test_serve_matches_predict_and_exits_silently(extractor_archive, tmp_path):
    texts = [record["text"] for record in read_records(FIXTURES / "dev.jsonl")]
    records = [{"id": index, "text": text, "label": "x"} for index, text in enumerate(texts)]
    input_path, output_path = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    write_records(input_path, records)
    assert main(["predict", str(extractor_archive), str(input_path), "-o", str(output_path)]) == 0

    command = [sys.executable, "-c", SCRIPT, "serve", extractor_archive.parent, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            prefix, _, url = process.stderr.readline().strip().rpartition(" ")
            assert prefix == "Serving on"
            with (
                httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
                ThreadPoolExecutor(32) as executor,
            ):
                responses = list(executor.map(lambda r: client.post("/extract", json=r), records))
                description = client.get("/model").json()
                unusual_records = client.post(
                    "/extract",
                    content=json.dumps([{"text": ""}, {}, {"text": "Ada \ud800\0"}]),
                    headers={"Content-Type": "application/json"},
                ).json()
                preview = client.post("/preview", json=records[0]).json()
        finally:
            process.terminate()
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 128 + signal.SIGTERM

    assert_same_records([response.json() for response in responses], read_records(output_path))
    assert ["error" in record for record in unusual_records] == [False, True, False]
    assert preview["excerpts"][0]["text"] == texts[0]
    training_records = read_records(FIXTURES / "train.jsonl")
    for key, items in ("entity_labels", "entities"), ("relation_labels", "relations"):
        labels = {item["label"] for record in training_records for item in record[items]}
        assert description[key] == sorted(labels)
    run_metrics = json.loads(extractor_archive.with_name("metrics.json").read_text())
    assert description["metrics"]["entity_f1"] == pytest.approx(
        run_metrics["best_validation_entity_f1"]
    )


def test_serve_reports_used_port_before_loading(tmp_path, capsys):
    (tmp_path / "model.tar.gz").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert main(["serve", str(tmp_path), "--port", str(listener.getsockname()[1])]) == 1
    assert "Choose another --host or --port" in capsys.readouterr().err


def test_serve_requires_token_for_allowed_host(tmp_path, capsys):
    assert main(["serve", str(tmp_path), "--port", "0", "--allow-host", "proxy.invalid"]) == 1
    assert "requires a token" in capsys.readouterr().err
