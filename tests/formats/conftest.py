import json
from pathlib import Path

import pytest

from nnre_allennlp.formats import ReadOptions, Report, read_documents


@pytest.fixture(scope="session")
def samples():
    """One sentence in every format, and a short ACE document."""
    return Path(__file__).parents[2] / "fixtures" / "formats"


@pytest.fixture
def report():
    return Report()


@pytest.fixture
def read(report):
    return lambda paths, **settings: list(
        read_documents(paths, ReadOptions(**settings), report=report)
    )


@pytest.fixture
def write(tmp_path):
    """Writes a string exactly as given, or a list as JSON lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return write
