"""Reads and writes documents, with one module per format.

report = Report()
for document in read_documents("export.json", ReadOptions(annotator="ada"), report=report):
    ...
print(*report.lines(), sep="\\n")
"""

from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.reading import read_documents
from nnre_allennlp.formats.report import Report
from nnre_allennlp.formats.writing import write_documents

__all__ = ["ReadOptions", "Report", "read_documents", "write_documents"]
