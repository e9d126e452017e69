"""Aggregates the relations of many documents into facts with evidence, and exports them."""

from nnre_allennlp.graph.aggregation import aggregate_facts
from nnre_allennlp.graph.aliases import read_aliases
from nnre_allennlp.graph.facts import Evidence, Fact
from nnre_allennlp.graph.writing import write_facts

__all__ = ["Evidence", "Fact", "aggregate_facts", "read_aliases", "write_facts"]
