"""Errors that the user can correct."""

from importlib.util import find_spec


class InputError(ValueError):
    """Unusable input. The message names the location, the cause and the remedy."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise InputError unless `modules`, which `purpose` needs and `extra` installs, exist."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}. Reinstall this package with the extra "
            f"[{extra}]. From its directory:\npython -m pip install '.[{extra}]'"
        )


def require_allennlp() -> None:
    """Raise ModuleNotFoundError if AllenNLP, which is installed separately, is missing."""
    if find_spec("allennlp") is None:
        raise ModuleNotFoundError(
            "AllenNLP is not installed. Install it with: "
            "python -m pip install --no-deps allennlp==2.10.1",
            name="allennlp",
        )
