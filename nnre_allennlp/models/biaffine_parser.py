"""The dependency parser whose encoder is a source of syntax."""

from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import InputVariationalDropout
from allennlp.nn.util import get_mask_from_sequence_lengths
from allennlp.training.metrics import AttachmentScores, CategoricalAccuracy
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from nnre_allennlp.common.namespaces import DEPENDENCIES, TAGS
from nnre_allennlp.modules.encoders.parser_encoder import ParserEncoder
from nnre_allennlp.modules.scorers.biaffine import ArcScorer, DependencyScorer
from nnre_allennlp.nn.dependency_decoding import decode_tree
from nnre_allennlp.nn.precision import training_autocast


@Model.register("biaffine_dependency_parser")
class BiaffineParser(Model):
    """Dozat and Manning's parser. It predicts tags instead of reading them, so it needs only words.

    `bfloat16` applies to training on a processor that has it. Trees are decoded, and so the
    metrics kept, only outside training.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: ParserEncoder,
        arc_dim: int,
        dependency_dim: int,
        dropout: float = 0.0,
        bfloat16: bool = False,
    ) -> None:
        super().__init__(vocab)
        width = encoder.get_output_dim()
        self.encoder = encoder
        self._root = nn.Parameter(torch.zeros(width))
        self._dropout = InputVariationalDropout(dropout)
        self._arc_scorer = ArcScorer(width, arc_dim, dropout)
        self._dependency_scorer = DependencyScorer(
            width, dependency_dim, vocab.get_vocab_size(DEPENDENCIES), dropout
        )
        self._bfloat16 = bfloat16
        self._attachment = AttachmentScores()
        self._tag_accuracy = CategoricalAccuracy()

    @overrides(check_signature=False)
    def forward(
        self,
        words: list[tuple[str, ...]],
        tags: Tensor | None = None,
        heads: Tensor | None = None,
        dependencies: Tensor | None = None,
    ) -> dict[str, Any]:
        """Parse `words`, and compute the loss if the gold is provided.

        `tags`, `heads` and `dependencies` have shape (batch, length). Heads are indexed from 1, and
        0 is the root.
        """
        lengths = torch.tensor(list(map(len, words)), device=self._root.device)
        mask = get_mask_from_sequence_lengths(lengths, int(lengths.max()))
        output: dict[str, Any] = {}

        with training_autocast(self._bfloat16 and self.training, mask.device):
            states = self._dropout(self.encoder(words))  # (batch, length, width)
            tag_scores = self.encoder.tagger(states).float()
            states = torch.cat([self._root.expand(len(words), 1, -1), states], dim=1)
            arc_scores = self._arc_scorer(states).masked_fill(~_mask_valid_arcs(mask), -torch.inf)
            if tags is not None and heads is not None and dependencies is not None:
                dependency_scores = self._dependency_scorer(states, heads)
                output["loss"] = (
                    cross_entropy(tag_scores[mask], tags[mask])
                    + cross_entropy(arc_scores[mask], heads[mask])
                    + cross_entropy(dependency_scores[mask], dependencies[mask])
                )
        if self.training:
            return output

        output["words"] = words
        output["tags"] = tag_scores.argmax(dim=-1)
        output["heads"] = _decode_trees(arc_scores, lengths)
        output["dependencies"] = self._dependency_scorer(states, output["heads"]).argmax(dim=-1)
        if tags is not None and heads is not None and dependencies is not None:
            self._tag_accuracy(tag_scores, tags, mask)
            self._attachment(output["heads"], output["dependencies"], heads, dependencies, mask)
        return output

    @overrides(check_signature=False)
    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        for key, namespace in (("tags", TAGS), ("heads", None), ("dependencies", DEPENDENCIES)):
            lookup = self.vocab.get_index_to_token_vocabulary(namespace).get if namespace else int
            output_dict[key] = [
                [lookup(index) for index in row[: len(words)]]
                for row, words in zip(output_dict[key].tolist(), output_dict["words"], strict=True)
            ]
        return output_dict

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        attachment = self._attachment.get_metric(reset)
        return {
            "las": attachment["LAS"],
            "uas": attachment["UAS"],
            "tag_accuracy": self._tag_accuracy.get_metric(reset),
        }


def _mask_valid_arcs(mask: Tensor) -> Tensor:
    """Return (batch, length, 1 + length): a head is the root or another word of the sentence."""
    is_other = ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
    return nn.functional.pad(mask[:, None] & is_other, (1, 0), value=True)


def _decode_trees(arc_scores: Tensor, lengths: Tensor) -> Tensor:
    """Return each word's head, (batch, length)."""
    scores = arc_scores.detach().cpu().numpy()
    trees = [
        torch.from_numpy(decode_tree(scores[row, :length, : 1 + length]))
        for row, length in enumerate(lengths.tolist())
    ]
    return nn.utils.rnn.pad_sequence(trees, batch_first=True).to(arc_scores.device)
