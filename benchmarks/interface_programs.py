"""A minimal program per Python interface. Takes NAME ARCHIVE IN OUT and writes a line per text.

Each imports only what a user's program would, since its start-up is timed.
"""

import gc
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

BATCH_SIZE = 1024


def run_predictor(archive: str, lines: Iterable[str]) -> Iterator[str]:
    from allennlp.predictors import Predictor
    from timing import predict_lines

    import nnre_allennlp.plugin  # noqa: F401

    predictor = Predictor.from_path(archive, import_plugins=False)
    gc.freeze()  # as the commands do
    return predict_lines(predictor, lines, BATCH_SIZE)


def run_loaded_model(archive: str, lines: Iterable[str]) -> Iterator[str]:
    import nnre_allennlp

    documents = nnre_allennlp.load(archive).pipe(_iter_texts(lines))
    return (f"{list(document.triples())!a}\n" for document in documents)


def run_spacy(archive: str, lines: Iterable[str]) -> Iterator[str]:
    from spacy import blank

    nlp = blank("en")
    nlp.add_pipe("nnre", config={"archive": archive})
    nlp.max_length = sys.maxsize
    return (f"{len(doc._.relations)}\n" for doc in nlp.pipe(_iter_texts(lines)))


def _iter_texts(lines: Iterable[str]) -> Iterator[str]:
    return (json.loads(line)["text"] for line in lines)


if __name__ == "__main__":
    name, archive, input_path, output_path = sys.argv[1:]
    program = {"predictor": run_predictor, "load": run_loaded_model, "spacy": run_spacy}[name]
    with Path(input_path).open() as lines, Path(output_path).open("w", buffering=1) as output:
        output.writelines(program(archive, lines))
