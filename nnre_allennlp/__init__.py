"""Extracts entities, and the relations between them, with AllenNLP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnre_allennlp.common.document import Document, Entity, Relation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.inference.loading import LoadedModel, load

if TYPE_CHECKING:
    from nnre_allennlp.graph import Evidence, Fact, aggregate_facts
    from nnre_allennlp.workflows.training import train

__all__ = [
    "Document",
    "Entity",
    "Evidence",
    "Fact",
    "InputError",
    "LoadedModel",
    "Relation",
    "aggregate_facts",
    "load",
    "train",
]
_LAZY_MODULES = {
    "Evidence": "graph",
    "Fact": "graph",
    "aggregate_facts": "graph",
    "train": "workflows.training",
}


def __getattr__(name: str) -> Any:
    """Import the slower parts of the API on first use."""
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
