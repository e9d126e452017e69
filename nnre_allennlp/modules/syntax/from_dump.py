"""A syntax source that reads precomputed states from a dump."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from overrides import overrides

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource
from nnre_allennlp.modules.syntax.dump import SyntaxDump
from nnre_allennlp.modules.syntax.sentence_cache import Sentence
from nnre_allennlp.modules.syntax.source import Syntax, SyntaxSource

DUMP_HINT = (
    "Dump all the text that the model reads with: nnre dump-syntax PARSER FILE... -o states.h5\n"
    "Then set the syntax source to states.h5, in the config or with -o."
)


class DumpSyntax(SyntaxSource):
    """Looks up sentences in `dump` by their words, and parses others with `fallback_parser`."""

    def __init__(
        self,
        dump: SyntaxDump,
        fallback_parser: SyntaxSource | None,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__(str(dump.path), dump.signature, serialization_dir)
        self._dump = dump
        self._fallback_parser = fallback_parser
        if fallback_parser is not None:
            self.tag_names = fallback_parser.tag_names
        self.dependency_count = (fallback_parser or dump).dependency_count

    @classmethod
    def from_path(
        cls, path: str, parser: str | None = None, serialization_dir: str | None = None
    ) -> SyntaxSource:
        """Open a dump.

        Args:
            path: The dump file.
            parser: The archive or spaCy pipeline that produced the dump, to archive as a fallback.
            serialization_dir: The run directory or unpacked archive that stores the copy.

        Returns:
            The dump's source, or `parser` alone if a trained model no longer needs the dump.

        Raises:
            InputError: If the dump is missing or malformed, or comes from a different parser.
        """
        resource = ArchivedResource(serialization_dir, "syntax")
        training_path = resource.get_training_source()  # may differ after a warm start
        if (
            parser is not None
            and training_path
            and (training_path == path or not Path(path).is_file())
        ):
            # The training dump may have been deleted, and the parser produces the same states.
            return cls.from_name(parser, serialization_dir)
        if not Path(path).is_file():
            raise InputError(f"{path}: there is no such dump.\n{DUMP_HINT}")
        dump = SyntaxDump(Path(path))
        resource.check_matches_training(path, str(dump.signature))
        fallback_parser = cls.from_name(parser, serialization_dir) if parser else None
        if fallback_parser is not None and fallback_parser.signature != dump.signature:
            raise InputError(
                f"{path} contains {dump.signature}, "
                f"but {parser} provides {fallback_parser.signature}.\n"
                'Set "parser" to the parser that produced the dump.'
            )
        return cls(dump, fallback_parser, serialization_dir)

    @overrides(check_signature=False)
    def read(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        missing = [sentence for sentence in sentences if sentence not in self._dump]
        results = self._require_parser(missing).read(missing) if missing else []
        parsed = dict(zip(missing, results, strict=True))
        return [parsed.get(sentence) or self._dump[sentence] for sentence in sentences]

    @overrides(check_signature=False)
    def read_trees(self, sentences: Sequence[Sentence]) -> list[Tree]:
        has_trees = self._dump.dependency_count > 0
        missing = [sentence for sentence in sentences if not (has_trees and sentence in self._dump)]
        results = self._require_parser(missing).read_trees(missing) if missing else []
        parsed = dict(zip(missing, results, strict=True))
        return [parsed.get(sentence) or self._dump.read_tree(sentence) for sentence in sentences]

    def _require_parser(self, missing: Sequence[Sentence]) -> SyntaxSource:
        if self._fallback_parser is None:
            excerpt = textwrap.shorten(" ".join(missing[0]), 200, placeholder=" ...")
            raise InputError(f'{self._dump.path} lacks the sentence "{excerpt}".\n{DUMP_HINT}')
        return self._fallback_parser


SyntaxSource.register("dump", constructor="from_path")(DumpSyntax)
