"""Restricts the classes that an archive's config can construct.

AllenNLP imports and calls any dotted `type`, such as subprocess.Popen, and some of its registered
classes download the resources that their parameters name.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from allennlp.common import Registrable

from nnre_allennlp.common.errors import InputError

SAFE_ALLENNLP_BASES = {
    "BatchSampler",
    "DataLoader",
    "Evaluator",
    "Predictor",
    "Regularizer",
    "Serializer",
    "Vocabulary",
}
"""AllenNLP's own implementations of these open no external resource during prediction."""

_allowed_names: ContextVar[Collection[str] | None] = ContextVar("allowed_names", default=None)
_original_resolve_class_name = Registrable.resolve_class_name.__func__  # type: ignore[attr-defined]


@contextmanager
def restrict_class_names(allowed_names: Collection[str]) -> Iterator[None]:
    """Within the block, resolve only `allowed_names` and registered classes that are safe."""
    Registrable.resolve_class_name = classmethod(_resolve_class_name)  # type: ignore[assignment, method-assign]
    token = _allowed_names.set(allowed_names)
    try:
        yield
    finally:
        _allowed_names.reset(token)


def _resolve_class_name(base: type[Registrable], name: str) -> tuple[Any, str | None]:
    allowed_names = _allowed_names.get()
    if allowed_names is None or name in allowed_names:
        return _original_resolve_class_name(base, name)
    if name not in base.list_available():
        raise InputError(f"{name!r} is not a registered {base.__name__}.")
    subclass, constructor = _original_resolve_class_name(base, name)
    if subclass.__module__.startswith("allennlp.") and base.__name__ not in SAFE_ALLENNLP_BASES:
        raise InputError(f"the {base.__name__} {name!r} is not part of an nnre_allennlp model.")
    return subclass, constructor
