"""Small files of records, and the `nnre` script, for the tests of the commands that evaluate."""

import json
import subprocess
import sys

SLOW_PACKAGES = {"allennlp", "numpy", "scipy", "spacy", "torch"}

TEXT = "Ada met Bo in Oslo"
ENTITIES = [
    {"start": 0, "end": 3, "label": "Person"},
    {"start": 8, "end": 10, "label": "Person"},
    {"start": 14, "end": 18, "label": "Place"},
]
MET = {"head": 0, "tail": 1, "label": "met"}
MET_BACKWARDS = {"head": 1, "tail": 0, "label": "met"}
IN_OSLO = {"head": 0, "tail": 2, "label": "in"}


def record(*relations, **keys):
    return {"text": TEXT, "entities": ENTITIES, "relations": list(relations), **keys}


def write(path, *records):
    path.write_text("".join(json.dumps(item) + "\n" for item in records), encoding="utf-8")
    return str(path)


def list_imported_packages(*arguments):
    """Runs `nnre` in a process of its own."""
    script = (
        "import sys; from nnre_allennlp.cli import main; assert not main(); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *arguments]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(output.splitlines()[-1].split())
