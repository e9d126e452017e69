"""Groups the relations of many documents into facts."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from nnre_allennlp.common.document import SYMMETRIC_KEY, Document
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.graph.aliases import AliasTable
from nnre_allennlp.graph.coreference import resolve_names
from nnre_allennlp.graph.evidence import extract_evidence
from nnre_allennlp.graph.facts import Evidence, Fact
from nnre_allennlp.graph.names import Category, Name, get_category

_PUNCTUATION = re.compile("[\"'“”‘’.,;:!?()–—-]")


def aggregate_facts(
    documents: Iterable[Document],
    *,
    threshold: float = 0.0,
    aliases: Mapping[str, str] | None = None,
    person_labels: Collection[str] = (),
) -> list[Fact]:
    """Merge the relations of `documents` into one fact per head, relation and tail.

    Args:
        documents: Predicted or annotated documents. They are iterated once and not retained.
        threshold: The minimum score of a returned fact.
        aliases: The canonical name of each alias. It overrides the automatic merging.
        person_labels: Entity labels that denote people, besides PER, Person and the like.

    Returns:
        The facts, by descending score and then descending mention count.

    Raises:
        InputError: If `threshold` is not in [0, 1], or `aliases` contradicts itself.
    """
    check_setting("threshold", threshold, 0 <= threshold <= 1, "in [0, 1]")
    graph = _MentionGraph(AliasTable(aliases) if aliases else None, person_labels)
    for position, document in enumerate(documents, 1):
        if document.relations:
            graph.add_document(document, position)
    facts = [fact for fact in graph.pop_facts() if fact.score >= threshold]
    facts.sort(key=lambda fact: (-fact.score, -len(fact.evidence)))
    return facts


@dataclass(slots=True, eq=False)
class _Node:
    """A merged name, with the best spelling seen so far."""

    label: str
    spelling: str = ""
    rank: int = -1

    def add_spelling(self, spelling: str, rank: int) -> None:
        if (rank, len(spelling), spelling) > (self.rank, len(self.spelling), self.spelling):
            self.spelling, self.rank = spelling, rank


def _rank_spelling(name: Name, is_canonical: bool) -> int:
    """Prefer a canonical name, then no affix, then mixed case, then upper case."""
    case_rank = 0 if name.spelling.islower() else 1 if name.spelling.isupper() else 2
    return 8 * is_canonical + 4 * (not name.has_affix) + case_rank


class _MentionGraph:
    """Accumulates evidence on the edges between merged names."""

    def __init__(self, aliases: AliasTable | None, person_labels: Collection[str]) -> None:
        self._aliases = aliases
        self._person_labels = person_labels
        self._nodes: dict[tuple[str, str, str], _Node] = {}
        self._edges: defaultdict[tuple[_Node, str, _Node], list[Evidence]] = defaultdict(list)
        self._symmetric_labels: set[str] = set()
        self._labels: dict[str, str] = {}  # One string per label, instead of one per mention.

    def add_document(self, document: Document, position: int) -> None:
        if isinstance(labels := document.extra.get(SYMMETRIC_KEY), list):
            self._symmetric_labels.update(map(str, labels))
        categories = [
            Category.PERSON if entity.label in self._person_labels else get_category(entity.label)
            for entity in document.entities
        ]
        names = resolve_names(document, categories)
        nodes = {}
        for index in {i for relation in document.relations for i in (relation.head, relation.tail)}:
            entity, name = document.entities[index], names[index]
            canonical_name = self._aliases and self._aliases.find_name(
                document.text_of(entity), name, categories[index]
            )
            nodes[index] = self._add_node(
                entity.label, canonical_name or name, bool(canonical_name)
            )
        all_evidence = extract_evidence(document, position)
        for relation, evidence in zip(document.relations, all_evidence, strict=True):
            label = self._labels.setdefault(relation.label, relation.label)
            self._edges[nodes[relation.head], label, nodes[relation.tail]].append(evidence)

    def pop_facts(self) -> Iterable[Fact]:
        """Yield the facts in order of first mention, releasing each edge."""
        self._merge_edges(self._merge_titled_nodes())
        self._nodes.clear()
        edges = list(self._edges.items())[::-1]
        self._edges.clear()
        while edges:
            (head, relation, tail), evidence = edges.pop()
            yield _build_fact(head, relation, tail, evidence)

    def _add_node(self, label: str, name: Name, is_canonical: bool) -> _Node:
        label = self._labels.setdefault(label, label)
        key = (label, name.key, name.gender)
        node = self._nodes.get(key) or self._nodes.setdefault(key, _Node(label))
        if name.spelling != node.spelling or is_canonical:
            node.add_spelling(name.spelling, _rank_spelling(name, is_canonical))
        return node

    def _merge_titled_nodes(self) -> dict[_Node, _Node]:
        """Map "Ms. Okoro" to "Okoro", unless there is also a "Mr. Okoro"."""
        replacements = {}
        for (label, key, gender), node in self._nodes.items():
            other_gender = "male" if gender == "female" else "female"
            untitled_node = gender and self._nodes.get((label, key, ""))
            if untitled_node and (label, key, other_gender) not in self._nodes:
                untitled_node.add_spelling(node.spelling, node.rank)
                replacements[node] = untitled_node
        return replacements

    def _merge_edges(self, replacements: dict[_Node, _Node]) -> None:
        """Apply `replacements`, and give both directions of a symmetric relation one edge."""
        for edge in list(self._edges):
            head, relation, tail = edge
            head, tail = replacements.get(head, head), replacements.get(tail, tail)
            is_reversed = relation in self._symmetric_labels and (
                (tail.label, tail.spelling) < (head.label, head.spelling)
            )
            if is_reversed:
                head, tail = tail, head
                for item in self._edges[edge]:
                    item.head_start, item.tail_start = item.tail_start, item.head_start
                    item.head_end, item.tail_end = item.tail_end, item.head_end
            if (head, relation, tail) != edge:
                self._edges[head, relation, tail] += self._edges.pop(edge)


def _get_probability(evidence: Evidence) -> float:
    return 1.0 if evidence.score is None else min(max(evidence.score, 0.0), 1.0)


def _build_fact(head: _Node, relation: str, tail: _Node, evidence: list[Evidence]) -> Fact:
    score, document_count = _get_probability(evidence[0]), 1
    if len(evidence) > 1:
        evidence.sort(key=_get_probability, reverse=True)
        sentence_scores: dict[str, float] = {}
        for item in evidence:
            sentence = "".join(_PUNCTUATION.sub("", item.sentence).casefold().split())
            sentence_scores.setdefault(sentence, _get_probability(item))
        score = 1 - math.prod(1 - probability for probability in sentence_scores.values())
        # The evidence of one document shares one metadata object.
        document_count = len({id(item.metadata) for item in evidence})
    arguments = (head.spelling, head.label, relation, tail.spelling, tail.label)
    return Fact(*arguments, round(score, 6), document_count, evidence)
