"""The public tokenization function, for programs that write syntax dumps."""

from collections.abc import Iterable, Iterator

from nnre_allennlp.common.document import Document
from nnre_allennlp.data.tokenization.tokenizer import Tokenizer, get_grains


def every_sentence(documents: Iterable[Document], language: str) -> Iterator[tuple[str, ...]]:
    """Yield each sentence that a model may pass to a parser, at the two most likely grains.

    Args:
        documents: The texts.
        language: The language code, as in the model's config.

    Yields:
        The words of a sentence, or of a chunk of a very long one.
    """
    tokenizers = [Tokenizer(language, grain) for grain in get_grains(language)[:2]]
    for document in documents:
        yield from dict.fromkeys(
            tuple(words.forms[start:end])
            for words in (tokenizer(document) for tokenizer in tokenizers)
            for _, (start, end) in words.iter_sentence_chunks()
        )
