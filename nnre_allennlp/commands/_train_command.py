"""Formats the command that trains a config, for the working directory and current shell."""

import shlex
import shutil
import sysconfig
from itertools import count
from pathlib import Path

PLUGIN = "nnre_allennlp.plugin"
PLUGIN_FILES = (".allennlp_plugins", "~/.allennlp/plugins")


def format_train_command(config: Path) -> str:
    """Return the `allennlp train` command for the file `config`."""
    command = [
        _find_allennlp_script(),
        "train",
        str(config),
        "-s",
        str(_find_unused_run_directory(config.stem)),
    ]
    if not _is_plugin_listed():
        command += ["--include-package", "nnre_allennlp"]
    return shlex.join(command)


def _find_allennlp_script() -> str:
    """Return the script's full path, unless this Python's environment is active."""
    script = Path(sysconfig.get_path("scripts"), "allennlp")
    is_needed = script.exists() and shutil.which("allennlp") != str(script)
    return str(script) if is_needed else "allennlp"


def _find_unused_run_directory(name: str) -> Path:
    """AllenNLP rejects a directory that is in use."""
    directories = (Path("runs", f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(directory for directory in directories if not directory.exists())


def _is_plugin_listed() -> bool:
    files = (Path(name).expanduser() for name in PLUGIN_FILES)
    return any(file.is_file() and PLUGIN.encode() in file.read_bytes().split() for file in files)
