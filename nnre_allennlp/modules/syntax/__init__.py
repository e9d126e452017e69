"""Syntax sources: a parser's encoder states, tags and trees (section 2.3.5)."""

from nnre_allennlp.modules.syntax.from_dump import DumpSyntax
from nnre_allennlp.modules.syntax.from_parser import ParserSyntax
from nnre_allennlp.modules.syntax.from_spacy import SpacySyntax
from nnre_allennlp.modules.syntax.source import Syntax, SyntaxSource

__all__ = ["DumpSyntax", "ParserSyntax", "SpacySyntax", "Syntax", "SyntaxSource"]
