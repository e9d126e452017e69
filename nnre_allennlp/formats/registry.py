"""Every format that the package reads or writes."""

from nnre_allennlp.formats import records
from nnre_allennlp.formats.annotation_formats import (
    ace,
    bio,
    brat,
    columns,
    docbin,
    doccano,
    docred,
    dygie,
    label_studio,
    marked_pairs,
    prodigy,
    pubtator,
    spert,
    string_triples,
    triples,
    ubiai,
    webanno,
)
from nnre_allennlp.formats.document_loaders import docx, html, markdown, pdf, plain_text, tables

# In order of detection. Records come first, because a prediction keeps its input's keys.
FORMATS = (
    records.FORMAT,
    ubiai.FORMAT,
    docred.FORMAT,
    marked_pairs.FORMAT,
    spert.FORMAT,
    dygie.FORMAT,
    label_studio.FORMAT,
    doccano.FORMAT,
    prodigy.FORMAT,
    string_triples.FORMAT,
    brat.FORMAT,
    ace.FORMAT,
    columns.FORMAT,
    pubtator.FORMAT,
    bio.FORMAT,
    docbin.FORMAT,
    plain_text.FORMAT,
    markdown.FORMAT,
    html.FORMAT,
    docx.FORMAT,
    pdf.FORMAT,
    tables.CSV_FORMAT,
    tables.XLSX_FORMAT,
    webanno.FORMAT,  # after CSV, as only its header identifies it
    triples.FORMAT,
)

READ_FORMATS = {spec.name: spec for spec in FORMATS if spec.read_file or spec.parse_object}
WRITE_FORMATS = {spec.name: spec for spec in FORMATS if spec.write}
