"""Writes a model card: a README.md in the format of the Hugging Face Hub."""

import json
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from nnre_allennlp.common.archives import ARCHIVE_NAME, CONFIG_NAME
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.evaluation.summary import format_summary, format_threshold_table
from nnre_allennlp.inference.loading import LoadedModel

MODEL_CARD_NAME = "README.md"
TEMPLATE = """\
---
library_name: nnre_allennlp
pipeline_tag: token-classification
language: {language}
tags: [relation-extraction, named-entity-recognition]{base_model}
---

# Entity and relation extractor

```python
import nnre_allennlp

extractor = nnre_allennlp.load("PATH_OR_REPOSITORY")
print(list(extractor("Your text.").triples()))
```

## Labels

Entities:

{entity_labels}

Relations:

{relation_labels}

## Training data

{data}

## Scores

{scores}

## Limits

- The scores apply to text like the training data. Expect lower ones on other text.
- A relation is found only if both arguments are in one passage of {sentence_count} sentence(s).
- Pronouns are not resolved, and names are not linked to a knowledge base.
"""


def write_model_card(model: LoadedModel, directory: Path) -> None:
    """Describe `model` in `directory`, without any path or text of its training data."""
    metrics, layout = model.metrics, model.layout
    scores = "The model was not evaluated on held-out data."
    if "entity_f1" in metrics:
        lines = ["Strict, micro-averaged scores on held-out dev data.", *format_summary(metrics)]
        scores = "\n\n".join([*lines, _format_code(format_threshold_table(metrics))]).rstrip()
    counts = metrics.get("training_data", {})
    card = TEMPLATE.format(
        base_model=_format_base_model(directory / ARCHIVE_NAME),
        language=json.dumps(layout.language),
        entity_labels=_format_code(model.entity_labels),
        relation_labels=_format_code(model.relation_labels or ["(none)"]),
        data="\n".join(f"- {name}: {count:,}" for name, count in counts.items()),
        scores=scores,
        sentence_count=layout.passage_sentences,
    )
    with write_atomically(directory / MODEL_CARD_NAME) as temporary_path:
        temporary_path.write_text(card, encoding="utf-8", errors="backslashreplace")


def _format_base_model(archive: Path) -> str:
    """Credit the encoder if it is a hub model, since its licence may require that."""
    with tarfile.open(archive) as tar:
        file = tar.extractfile(next(member for member in tar if member.name == CONFIG_NAME))
        assert file is not None
        source = json.load(file)["model"].get("embedder", {}).get("source", "")
    return f"\nbase_model: {json.dumps(source)}" if re.fullmatch(r"[\w./-]+", source) else ""


def _format_code(lines: Iterable[str]) -> str:
    """An indented code block shows any label as text."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())
