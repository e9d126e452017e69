"""Runs the commands and Python examples in the user documentation.

    python -m scripts.run_docs [PAGE...]

Each page runs in a new directory with small example inputs. `allennlp train` is limited
to three epochs, and pretrained encoders are tiny and random.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.run_docs.example_inputs import (
    INITIAL_TRAINING_SCRIPT,
    copy_checkout_files,
    write_example_inputs,
)
from scripts.run_docs.examples import iter_examples
from tests.support.small_models import ROOT

STANDALONE_PAGES = [
    "docs/training.md",
    "docs/prediction.md",
    "docs/documents.md",
    "docs/annotation.md",
]
PAGES = [
    *STANDALONE_PAGES,
    "README.md",
    *(f"docs/{name}.md" for name in ("formats", "evaluation", "configuration", "transformer")),
]
OUTPUT_PATH = re.compile(r"\s(?:-o|-s|--output-file) (\w[\w./-]*)")
ALLENNLP_WRAPPER = shlex.join([sys.executable, str(Path(__file__).with_name("short_training.py"))])
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
TIMEOUT_SECONDS = 600


def run_example(language: str, code: str, directory: Path, location: str) -> bool:
    script = f'allennlp() {{ {ALLENNLP_WRAPPER} "$@"; }}\n{code}'
    command = ["bash", "-eo", "pipefail", "-c", script]
    result = subprocess.run(
        command if language == "sh" else [sys.executable, "-c", code],
        cwd=directory,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    failure = f"FAILED {location}\n{code}\n{result.stdout}"
    print(failure if result.returncode else f"ok {location}", flush=True)
    return not result.returncode


def run_page(page: str, inputs_directory: Path) -> bool:
    directory = shutil.copytree(inputs_directory, inputs_directory.with_name(Path(page).stem))
    if page not in STANDALONE_PAGES:
        copy_checkout_files(directory)
    blocks = list(iter_examples((ROOT / page).read_text(encoding="utf-8")))
    if not blocks:
        raise SystemExit(f"{page} has no runnable example.")
    for line, language, code in blocks:
        # Examples reuse the names of their outputs, and commands refuse to replace them.
        subprocess.run(["rm", "-rf", *OUTPUT_PATH.findall(code)], cwd=directory, check=True)
        if not run_example(language, code, directory, f"{page}, line {line}"):
            return False
    return True


def main() -> bool:
    with TemporaryDirectory() as temporary_directory, ThreadPoolExecutor(2) as pool:
        inputs_directory = write_example_inputs(Path(temporary_directory, "inputs"))
        if not run_example("sh", INITIAL_TRAINING_SCRIPT, inputs_directory, "initial training"):
            return False
        return all(
            [*pool.map(lambda page: run_page(page, inputs_directory), sys.argv[1:] or PAGES)]
        )


sys.exit(not main())
