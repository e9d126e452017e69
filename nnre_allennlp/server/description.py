"""What `GET /model` reports."""

from dataclasses import dataclass

from nnre_allennlp.inference.loading import LoadedModel


@dataclass(frozen=True)
class ModelDescription:
    """A model's sorted labels, and its dev scores, which are empty if they are unknown."""

    entity_labels: list[str]
    relation_labels: list[str]
    metrics: dict[str, float]


def describe_model(model: LoadedModel) -> ModelDescription:
    """Return the labels and dev scores of `model`."""
    metrics = {
        name: value
        for name, value in model.metrics.items()
        if name.endswith(("precision", "recall", "f1"))
    }
    return ModelDescription(model.entity_labels, model.relation_labels, metrics)
