"""Embeds facts, the style sheet and the scripts in the page template."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from string import Template

from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.graph.facts import Evidence, Fact
from nnre_allennlp.graph.graph_files import index_nodes
from nnre_allennlp.graph.tables import format_cell, format_source


def write_html(facts: Sequence[Fact], path: Path) -> None:
    """Write `facts` to `path` as one page that needs no network."""
    nodes = index_nodes(facts)
    records = [
        {
            "head": nodes[fact.head, fact.head_label],
            "tail": nodes[fact.tail, fact.tail_label],
            "relation": fact.relation,
            "score": fact.score,
            "documentCount": fact.document_count,
            "evidence": list(map(_encode_evidence, fact.evidence)),
        }
        for fact in facts
    ]
    data = encode_json({"nodes": list(nodes), "facts": records}, ensure_ascii=False)
    page = Template(_read_asset("template.html")).substitute(
        style=_read_asset("style.css"),
        script="\n".join(map(_read_asset, ("graph.js", "page.js"))),
        data=data.replace("<", "\\u003c"),  # No text can then close the script element.
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _encode_evidence(evidence: Evidence) -> list[object]:
    """Return [sentence, caption, score, offsets], with offsets relative to the sentence."""
    metadata = (f"{key}: {format_cell(value)}" for key, value in evidence.metadata.items())
    caption = " · ".join([format_source(evidence), *metadata])
    offsets = (evidence.head_start, evidence.head_end, evidence.tail_start, evidence.tail_end)
    return [evidence.sentence, caption, evidence.score, [i - evidence.start for i in offsets]]


def _read_asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
