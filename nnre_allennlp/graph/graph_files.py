"""Writes facts as a property graph: GraphML, and the files that `neo4j-admin` imports."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from nnre_allennlp.graph.facts import FACT_COLUMNS, Fact
from nnre_allennlp.graph.tables import Row, build_fact_rows, replace_invalid_xml

_FIRST_PROPERTY_INDEX = FACT_COLUMNS.index("score")
_NEO4J_TYPES = {"score": "double", "mention_count": "long", "document_count": "long"}


def index_nodes(facts: Iterable[Fact]) -> dict[tuple[str, str], int]:
    """Return a 0-based index for each distinct (name, label) among the arguments of `facts`."""
    nodes = dict.fromkeys(
        node
        for fact in facts
        for node in ((fact.head, fact.head_label), (fact.tail, fact.tail_label))
    )
    return {node: index for index, node in enumerate(nodes)}


def write_graphml(facts: Sequence[Fact], path: Path) -> None:
    """Write `facts` to `path` as a directed multigraph with one edge per fact."""
    import networkx  # slow to import

    graph = networkx.MultiDiGraph()
    nodes = index_nodes(facts)
    for node, index in nodes.items():
        name, label = map(replace_invalid_xml, node)
        graph.add_node(index, name=name, label=name, entity_label=label)  # Viewers show "label".
    rows = (
        [replace_invalid_xml(cell) if isinstance(cell, str) else cell for cell in row]
        for row in build_fact_rows(facts)
    )
    property_names = next(rows)[_FIRST_PROPERTY_INDEX:]
    for index, (fact, row) in enumerate(zip(facts, rows, strict=True)):
        properties = dict(zip(property_names, row[_FIRST_PROPERTY_INDEX:], strict=True))
        relation = replace_invalid_xml(fact.relation)
        head, tail = nodes[fact.head, fact.head_label], nodes[fact.tail, fact.tail_label]
        graph.add_edge(head, tail, index, relation=relation, label=relation, **properties)
    networkx.write_graphml(graph, path)


def write_neo4j(facts: Sequence[Fact], directory: Path) -> None:
    """Write `facts` to nodes.csv and relationships.csv in the existing `directory`."""
    nodes = index_nodes(facts)
    # A semicolon separates Neo4j labels, and a colon starts a property's type.
    node_rows = ([index, name, label.replace(";", "_")] for (name, label), index in nodes.items())
    _write_rows(directory / "nodes.csv", [":ID", "name", ":LABEL"], node_rows)

    rows = build_fact_rows(facts, separator=" | ")
    properties = [
        f"{name.translate(str.maketrans(':(){}', '_____'))}:{_NEO4J_TYPES.get(name, 'string')}"
        for name in next(rows)[_FIRST_PROPERTY_INDEX:]
    ]
    relationship_rows = (
        [
            *(nodes[fact.head, fact.head_label], nodes[fact.tail, fact.tail_label], fact.relation),
            *row[_FIRST_PROPERTY_INDEX:],
        ]
        for fact, row in zip(facts, rows, strict=True)
    )
    header = [":START_ID", ":END_ID", ":TYPE", *properties]
    _write_rows(directory / "relationships.csv", header, relationship_rows)


def _write_rows(path: Path, header: Row, rows: Iterable[Row]) -> None:
    """Write each row on one line, since `neo4j-admin` rejects multiline fields by default."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [" ".join(cell.splitlines()) if isinstance(cell, str) else cell for cell in row]
            for row in chain([header], rows)
        )
