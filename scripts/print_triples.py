"""Prints the text and triples of each record in a file, for `make demo`."""

import sys

from nnre_allennlp.formats import read_documents

sys.stdout.reconfigure(errors="backslashreplace")
for document in read_documents(sys.argv[1]):
    triples = [f"({head}, {label}, {tail})" for head, label, tail in document.triples()]
    print(f"\n{document.text}", *(triples or ["no relations"]), sep="\n    ")
