"""Runs one annotation round against a real Label Studio server on loopback.

    python scripts/check_label_studio.py LABEL_STUDIO_EXECUTABLE [EXPORT_COPY]

It imports the tasks of `nnre select`, submits corrections, exports them and continues the training.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from nnre_allennlp import load
from nnre_allennlp.cli import main as run_nnre
from nnre_allennlp.formats import read_documents, write_documents

FIXTURES = Path(__file__).parent.parent / "fixtures"
START_TIMEOUT_SECONDS = 600
TASK_COUNT = 20
OFFLINE_ENVIRONMENT = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def start_server(executable: str, directory: Path) -> Iterator[httpx.Client]:
    """Yield a client of a new server, which `executable` runs with its data in `directory`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    token = secrets.token_hex(20)
    command = [
        *(executable, "start", "--no-browser", "--internal-host=127.0.0.1", f"--port={port}"),
        *(f"--data-dir={directory}", "--username=test@example.com", f"--password={token[:20]}"),
        *(f"--user-token={token}", "--enable-legacy-api-token"),
    ]
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Token {token}"},
        event_hooks={"response": [httpx.Response.raise_for_status]},
        timeout=120,
        trust_env=False,
    )
    with client, subprocess.Popen(command, env=os.environ | OFFLINE_ENVIRONMENT) as server:
        try:
            deadline = time.monotonic() + START_TIMEOUT_SECONDS
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    client.get("/api/projects/")
                    break
                time.sleep(1)
            yield client
        finally:
            server.terminate()


def correct_tasks(client: httpx.Client, tasks_path: Path, results_by_text: dict) -> bytes:
    """Import `tasks_path` with `client`, submit `results_by_text`, and return the export."""
    interface = Path(f"{tasks_path}.interface.xml").read_text(encoding="utf-8")
    project = client.post("/api/projects/", json={"title": "Round", "label_config": interface})
    path = f"/api/projects/{project.json()['id']}"
    client.post(f"{path}/import", json=json.loads(tasks_path.read_bytes()))
    for task in client.get(f"{path}/tasks/", params={"page_size": TASK_COUNT}).json():
        assert task["predictions"], "The pre-annotations were not imported."
        result = results_by_text[task["data"]["text"]]
        client.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result})
    return client.get(f"{path}/export", params={"exportType": "JSON"}).content


def main() -> None:
    """Run the round, and fail unless the export equals the submitted corrections."""
    gold = {document.text: document for document in read_documents(FIXTURES / "test.jsonl")}
    with TemporaryDirectory() as name:
        tasks, export, gold_path = (Path(name, f"{n}.json") for n in ("tasks", "export", "gold"))
        write_documents(gold.values(), gold_path, "label-studio")
        results = {
            task["data"]["text"]: task["predictions"][0]["result"]
            for task in json.loads(gold_path.read_bytes())
        }
        first, second = f"{name}/first", f"{name}/second"
        assert not run_nnre(["train", f"{FIXTURES}/dev.jsonl", "--recipe=perceptron", "-o", first])
        options = [f"-n{TASK_COUNT}", "--to=label-studio", f"-o{tasks}"]
        assert not run_nnre(["select", first, f"{FIXTURES}/test.jsonl", *options])
        with start_server(sys.argv[1], Path(name, "server")) as client:
            export.write_bytes(correct_tasks(client, tasks, results))
        documents = list(read_documents(export))
        assert len(documents) == TASK_COUNT
        assert all(set(d.triples()) == set(gold[d.text].triples()) for d in documents)
        assert not run_nnre(["train", str(export), "--start-from", first, "-o", second])
        assert load(second).relation_labels
        for copy_path in sys.argv[2:]:
            export.copy(copy_path)
    print("The round succeeded.")


if __name__ == "__main__":
    main()
