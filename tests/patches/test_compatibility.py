"""The import hook that the package installs into site-packages."""

import os
import subprocess
import sys

import pytest

from nnre_allennlp.patches.compatibility import before_allennlp_import


def run_program(code, directory):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_user_program_imports_allennlp_silently(tmp_path):
    result = run_program("import allennlp.training.optimizers", tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


def test_hook_imports_nothing_in_other_programs(tmp_path):
    code = "import json, sys; print({'nnre_allennlp', 'transformers'} & set(sys.modules))"
    assert run_program(code, tmp_path).stdout == "set()\n"


@pytest.mark.parametrize(
    ("command_line", "argv", "initial_policy", "expected_policy"),
    [
        ("python bin/allennlp train", "bin/allennlp train", None, "passive"),
        ("python -m allennlp train", "-m train", None, "passive"),
        ("python bin/allennlp train", "bin/allennlp train", "active", "active"),
        ("python -m other allennlp", "-m allennlp", None, None),
        ("python program.py", "program.py", None, None),
    ],
)
def test_wait_policy_is_passive_only_in_allennlp_command(
    command_line, argv, initial_policy, expected_policy, monkeypatch
):
    monkeypatch.setattr(
        os, "environ", {"OMP_WAIT_POLICY": initial_policy} if initial_policy else {}
    )
    monkeypatch.setattr(sys, "orig_argv", command_line.split())
    monkeypatch.setattr(sys, "argv", argv.split())
    before_allennlp_import("allennlp")
    assert os.environ.get("OMP_WAIT_POLICY") == expected_policy
