import os
import shutil
import subprocess
import sys

import pytest

from tests.support.small_models import ROOT


@pytest.fixture
def find_python(tmp_path):
    """Run the script with a PATH on which every Python fails, as a broken pyenv shim does."""
    version = (ROOT / ".python-version").read_text().strip()
    for name in ("python3", f"python{version}"):
        (tmp_path / name).symlink_to(shutil.which("false"))
    for name in ("bash", "cat", "dirname"):
        (tmp_path / name).symlink_to(shutil.which(name))
    return lambda *arguments: subprocess.run(
        [ROOT / "scripts" / "find_python.sh", *arguments],
        env={"PATH": os.fspath(tmp_path), "PYENV_ROOT": os.fspath(tmp_path)},
        capture_output=True,
        text=True,
    )


def test_find_python_falls_back_to_pyenv_versions(find_python, tmp_path):
    interpreter = tmp_path / "versions" / "{}.{}.0".format(*sys.version_info) / "bin" / "python"
    interpreter.parent.mkdir(parents=True)
    interpreter.symlink_to(sys.executable)
    assert find_python().stdout == f"{interpreter}\n"


def test_find_python_explains_how_to_install(find_python):
    result = find_python()
    assert result.returncode == 1
    assert "uv python install" in result.stderr


def test_find_python_checks_explicit_interpreter(find_python):
    assert find_python(sys.executable).stdout == f"{sys.executable}\n"
    assert "python3 is not Python" in find_python("python3").stderr
