"""A trained model as a spaCy component, which spaCy discovers through an entry point.

nlp.add_pipe("nnre", config={"archive": "runs/mine/model.tar.gz"})
"""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self, cast

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from nnre_allennlp.common.archives import ARCHIVE_NAME, resolve_archive_path
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.inference.loading import LoadedModel, load

SPANS_KEY = "nnre"


class SpanRelation(NamedTuple):
    """A relation between two spans of a `Doc`."""

    head: Span
    label: str
    tail: Span
    score: float


def relations_of(doc: Doc) -> list[SpanRelation]:
    """Return the relations of `doc`. This is the getter of `doc._.relations`.

    They are stored in the span group's attributes, which `DocBin` and pickle preserve.

    Raises:
        InputError: If `doc` is a copy that dropped those attributes.
    """
    if SPANS_KEY not in doc.spans:
        return []
    group = doc.spans[SPANS_KEY]
    if "relations" not in group.attrs:
        raise InputError(
            "This doc has lost its relations, as happens in Doc.from_docs and Doc.from_json. "
            "Store docs in a DocBin, or run the component again."
        )
    return [
        SpanRelation(_get_span(group, head), label, _get_span(group, tail), score)
        for head, label, tail, score in group.attrs["relations"]
    ]


class _RetokenizableSpanGroup(SpanGroup):
    """A span group that can still be read and serialized after tokens are merged."""

    def __getitem__(self, index: int) -> Span:
        return _get_span(self, index)

    def to_bytes(self) -> bytes:
        attributes = self.attrs | {"token_count": len(self.doc)}
        return SpanGroup(self.doc, name=self.name, attrs=attributes, spans=list(self)).to_bytes()


def _get_span(group: SpanGroup, index: int) -> Span:
    """spaCy does not update a group's token offsets when tokens are merged or split."""
    if group.attrs.get("token_count", len(group.doc)) == len(group.doc):
        return SpanGroup.__getitem__(group, index)
    return _create_span(group.doc, *group.attrs["entities"][index])


def _create_span(doc: Doc, start: int, end: int, label: str) -> Span:
    """An entity that ends inside one of spaCy's tokens is expanded to the whole token."""
    return cast(Span, doc.char_span(start, end, label, alignment_mode="expand"))


class Component:
    """The pipeline component. `make_component` documents its parameters.

    It opens `archive` on first use, because `spacy.load` then supplies the saved copy instead.
    """

    def __init__(
        self,
        archive: Path,
        threshold: float | None,
        cuda_device: int,
        given_entities: bool | str,
        label_map: dict[str, str],
    ) -> None:
        self._archive = archive.expanduser().absolute()
        self._given_entities = given_entities
        self._load_model = partial(
            load,
            cuda_device=cuda_device,
            overrides={} if threshold is None else {"model.threshold": threshold},
            given_entities=bool(given_entities),
            label_map=label_map,
        )

    @cached_property
    def _model(self) -> LoadedModel:
        return self._load_model(self._archive)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the model: each worker of `nlp.pipe(n_process=...)` loads its own."""
        omitted_names = "_model", "_temporary_directory"
        return {name: value for name, value in vars(self).items() if name not in omitted_names}

    def __call__(self, doc: Doc) -> Doc:
        """Annotate `doc` in place and return it."""
        return self._annotate(doc, self._model(self._to_document(doc)))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """Annotate and yield `docs`. `batch_size` is ignored: the model batches by characters."""
        docs, inputs = tee(docs)
        predictions = self._model.pipe(map(self._to_document, inputs))
        for prediction, doc in zip(predictions, docs, strict=True):
            yield self._annotate(doc, prediction)

    def to_disk(self, path: Path, **options: Any) -> None:
        """Copy the archive into the directory `path`. `options` are ignored."""
        with write_atomically(Path(path, ARCHIVE_NAME)) as temporary_path:
            shutil.copyfile(resolve_archive_path(self._archive), temporary_path)

    def from_disk(self, path: Path, **options: Any) -> Self:
        """Load the model from the directory `path`, which may be deleted afterwards."""
        self._model = self._load_model(path)
        self._temporary_directory = TemporaryDirectory()
        self._archive = Path(shutil.copy(Path(path, ARCHIVE_NAME), self._temporary_directory.name))
        return self

    def _get_given_spans(self, doc: Doc) -> list[Span]:
        key = self._given_entities
        if not key:
            return []
        if key is True:
            return list(doc.ents)
        if key not in doc.spans:
            raise InputError(
                f'given_entities names doc.spans["{key}"], but this doc has {list(doc.spans)}. '
                "Put the component that fills it before nnre."
            )
        return list(doc.spans[key])

    def _to_document(self, doc: Doc) -> Document:
        spans = self._get_given_spans(doc)
        return Document(doc.text, [Entity(s.start_char, s.end_char, s.label_) for s in spans])

    def _annotate(self, doc: Doc, prediction: Document) -> Doc:
        if self._given_entities:
            _store_prediction(doc, self._get_given_spans(doc), prediction)
            return doc
        spans = [_create_span(doc, e.start, e.end, e.label) for e in prediction.entities]
        _store_prediction(doc, spans, prediction)
        flat_spans = filter_spans(spans)
        covered = {token.i for span in flat_spans for token in span}
        other_spans = [span for span in doc.ents if covered.isdisjoint(range(span.start, span.end))]
        doc.set_ents([*flat_spans, *other_spans])
        return doc


@Language.factory(
    "nnre",
    default_config={"threshold": None, "cuda_device": -1, "given_entities": False, "label_map": {}},
    assigns=["doc.ents", "doc.spans", "doc._.relations"],
)
def make_component(
    nlp: Language,
    name: str,
    archive: str,
    threshold: float | None,
    cuda_device: int,
    given_entities: Any,  # spaCy would coerce between bool and str
    label_map: dict,
) -> Component:
    """Create the `nnre` component.

    Args:
        nlp: The pipeline.
        name: The component's name in the pipeline.
        archive: A model.tar.gz, or the run directory that contains it.
        threshold: The minimum score of a prediction, or None for the model's setting.
        cuda_device: The index of a GPU, or -1 for the CPU.
        given_entities: True to relate `doc.ents`, or the name of the span group to relate.
        label_map: The model's label for each given entity label.

    Returns:
        The component.

    Raises:
        InputError: If `given_entities` is neither a bool nor a string.
    """
    is_valid = isinstance(given_entities, bool | str)
    check_setting("given_entities", given_entities, is_valid, "true, false or a span group's name")
    if Doc.get_extension("relations") != (None, None, relations_of, None):
        Doc.set_extension("relations", getter=relations_of)
    return Component(Path(archive), threshold, cuda_device, given_entities, label_map)


def _store_prediction(doc: Doc, spans: list[Span], prediction: Document) -> None:
    attributes = {
        "scores": [entity.score for entity in prediction.entities],
        "relations": [[r.head, r.label, r.tail, r.score] for r in prediction.relations],
        "entities": [[e.start, e.end, e.label] for e in prediction.entities],
        "token_count": len(doc),
    }
    doc.spans[SPANS_KEY] = _RetokenizableSpanGroup(
        doc, name=SPANS_KEY, attrs=attributes, spans=spans
    )
