"""The page for trying a text, which draws with the scripts of `nnre view`."""

from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import Any

from nnre_allennlp.common.document import SYMMETRIC_KEY, AnnotationLevel, Document
from nnre_allennlp.evaluation import html_report
from nnre_allennlp.evaluation.html_report.excerpts import split_into_excerpts
from nnre_allennlp.evaluation.html_report.render import SCRIPTS
from nnre_allennlp.formats.records import to_record

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'"
)


def render_page() -> str:
    """Return the HTML of the page, with its styles and scripts inline."""
    report_files, server_files = resources.files(html_report), resources.files(__package__)
    styles = [report_files / "style.css", server_files / "page.css"]
    scripts = [report_files / name for name in SCRIPTS if name != "page.js"]
    scripts.append(server_files / "page.js")
    return Template((server_files / "page.html").read_text("utf-8")).substitute(
        style="\n".join(file.read_text("utf-8") for file in styles),
        script="\n".join(file.read_text("utf-8") for file in scripts),
    )


def build_preview(prediction: Document, entity_labels: Sequence[str]) -> dict[str, Any]:
    """Return what page.js needs to draw `prediction`. The order of `entity_labels` sets colors."""
    unannotated = Document(prediction.text, annotated=AnnotationLevel.NOTHING)
    symmetric_labels = prediction.extra.get(SYMMETRIC_KEY, ())
    return {
        "record": to_record(prediction),
        "excerpts": split_into_excerpts(unannotated, prediction, symmetric_labels),
        "entityLabels": entity_labels,
    }
