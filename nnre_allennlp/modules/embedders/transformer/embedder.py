"""A transformer embedder that represents a word by the mean of its subword states."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.embedders.embedder import Embedder, EmbedderOutput
from nnre_allennlp.modules.embedders.transformer.batches import create_encoder_batches
from nnre_allennlp.modules.embedders.transformer.frozen_layers import FrozenLayers
from nnre_allennlp.modules.embedders.transformer.layer_average import record_inputs, sum_normalized
from nnre_allennlp.modules.embedders.transformer.layers import find_layer_list, truncate_layers
from nnre_allennlp.modules.embedders.transformer.precision_conversion import (
    PRECISIONS,
    convert_precision,
)
from nnre_allennlp.modules.embedders.transformer.pretrained import load_pretrained
from nnre_allennlp.modules.embedders.transformer.subwords import create_windows
from nnre_allennlp.modules.embedders.transformer.unpadded import skip_padding
from nnre_allennlp.modules.embedders.transformer.word_cache import CASE_COUNT, WordCache
from nnre_allennlp.nn.indexing import compute_offsets, concatenate_ranges
from nnre_allennlp.nn.kernels import Dropout, select_attention_kernels

MAX_WINDOW_SIZE = 512


@Embedder.register("transformer")
class TransformerEmbedder(Embedder):
    """Fine-tunes a pretrained encoder, except its subword embeddings. See docs/transformer.md.

    Args:
        source: A Hugging Face model name or directory.
        precision: The encoder's inference precision: float32, bfloat16 or int8.
        masking: The fraction of training words to replace with the mask token.
        context: The number of document words to encode on each side of a passage.
        serialization_dir: The run directory or unpacked archive that stores the tokenizer.
        revision: The branch, tag or commit of a hub model.
        frozen_fraction: The fraction of the layers, from the bottom, that are not trained.
        layer_count: The maximum number of layers, from the bottom, to keep. None keeps all.
        average_layers: Whether a state is the mean over all layers, instead of the last layer's.

    Raises:
        InputError: If a setting is invalid or `source` cannot be loaded.
    """

    def __init__(
        self,
        source: str,
        precision: str = "bfloat16",
        masking: float = 0.0,
        context: int = 0,
        serialization_dir: str | None = None,
        revision: str = "main",
        frozen_fraction: float = 0.0,
        layer_count: int | None = None,
        average_layers: bool = False,
    ) -> None:
        super().__init__()
        choices = f"one of {', '.join(PRECISIONS)}"
        check_setting("model.embedder.precision", precision, precision in PRECISIONS, choices)
        check_setting("model.embedder.masking", masking, 0 <= masking < 1, "in [0, 1)")
        check_setting("model.embedder.context", context, context >= 0, "at least 0")
        check_setting(
            "model.embedder.frozen_fraction", frozen_fraction, 0 <= frozen_fraction < 1, "in [0, 1)"
        )
        self._splitter, self.pretrained = load_pretrained(source, revision, serialization_dir)
        if layer_count is not None:
            truncate_layers(self.pretrained, layer_count)
        for module in self.pretrained.modules():
            if type(module) is nn.Dropout:
                module.__class__ = Dropout  # the same layer, with a faster `forward`
        self._word_cache = WordCache(self._splitter)
        self._mask_token_id = self._splitter.mask_token_id
        self._masking = masking if self._mask_token_id is not None else 0.0
        # RoBERTa counts positions from 2. Without a limit, the attribute is -1 or absent.
        positions = getattr(self.pretrained.config, "max_position_embeddings", -1) - 2
        limits = positions, self._splitter.max_length, MAX_WINDOW_SIZE
        self._max_length = min(limit for limit in limits if limit > 0)
        self._window_size = self._max_length - len(
            self._splitter.start_token_ids + self._splitter.end_token_ids
        )

        embedding: Any = self.pretrained.get_input_embeddings().requires_grad_(False)
        # Restores the letter case that an uncased tokenizer discards.
        self._cases = nn.Embedding.from_pretrained(
            torch.zeros(CASE_COUNT, embedding.embedding_dim), freeze=frozen_fraction > 0
        )
        self._frozen = FrozenLayers(self.pretrained, frozen_fraction) if frozen_fraction else None
        is_valid = not average_layers or find_layer_list(self.pretrained) is not None
        check_setting("model.embedder.average_layers", True, is_valid, "false for this encoder")
        self._averages_layers = average_layers
        self._context = context
        self._precision = precision
        # A plain dict keeps these copies out of the state dict.
        self._inference_encoders: dict[torch.device, nn.Module] = {}

    @overrides
    def get_output_dim(self) -> int:
        return self.pretrained.config.hidden_size

    @overrides
    def forward(self, passages: Sequence[Passage]) -> EmbedderOutput:
        # Indices are computed on the CPU, so that nothing here waits for a GPU.
        words, word_bounds = self._add_context(passages)
        subwords, subword_counts = self._split_words(words)
        subword_bounds = pad(subword_counts.cumsum(dim=0), (1, 0))  # (words + 1,)
        text_starts, text_ends = subword_bounds[word_bounds[:, [0, 3]]].unbind(dim=1)
        text_lengths = text_ends - text_starts
        if self.training:  # adversarial training needs one batch row per text
            subwords = pad_sequence(subwords.split(text_lengths.tolist()), batch_first=True)
            text_starts = torch.arange(len(passages)) * subwords.shape[1]
        else:  # unpadded, so that one long text does not multiply the memory use
            subwords = subwords[None]
        subword_ids, cases = subwords.to(self._cases.weight.device, non_blocking=True).unbind(-1)

        def compute_word_states(vectors: Tensor) -> Tensor:
            states, rows = self._encode_windows(vectors.flatten(0, 1), text_starts, text_lengths)
            return _pool_words(states, rows, subword_bounds, word_bounds[:, 1:3])

        vectors = self.pretrained.get_input_embeddings()(subword_ids) + self._cases(cases)
        return EmbedderOutput(vectors, compute_word_states)

    @overrides(check_signature=False)
    def train(self, mode: bool = True) -> TransformerEmbedder:
        if mode:
            self._inference_encoders.clear()
        return super().train(mode)

    @overrides(check_signature=False)
    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._inference_encoders.clear()
        super()._load_from_state_dict(*args, **kwargs)

    def _add_context(self, passages: Sequence[Passage]) -> tuple[list[str], Tensor]:
        """Return the concatenated words of `passages` and their contexts, and (batch, 4) indices.

        The indices are the context's start, the passage's start and end, and the context's end.
        """
        words: list[str] = []
        bounds = []
        for passage in passages:
            before, after = passage.get_context(self._context)
            bounds.append(len(words))
            for part in (before, passage.words, after):
                words += part
                bounds.append(len(words))
        return words, _to_tensor(bounds).view(-1, 4)

    def _split_words(self, words: list[str]) -> tuple[Tensor, Tensor]:
        """Return each subword's ID and case, (subwords, 2), and each word's subword count."""
        ids_by_word, cases_by_word = zip(*self._word_cache.encode_words(words), strict=True)
        counts = _to_tensor(map(len, ids_by_word))
        subword_ids = _to_tensor(chain.from_iterable(ids_by_word))
        if self.training and self._masking:
            is_masked = torch.rand(len(words)) < self._masking
            subword_ids[is_masked.repeat_interleave(counts)] = self._mask_token_id or 0
        cases = _to_tensor(cases_by_word).repeat_interleave(counts)
        return torch.stack([subword_ids, cases], dim=1), counts

    def _encode_windows(
        self, vectors: Tensor, text_starts: Tensor, text_lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the (rows, dim) states of the texts in `vectors`, and each subword's row index."""
        windows = _to_tensor(
            field
            for start, length in zip(text_starts.tolist(), text_lengths.tolist(), strict=True)
            for inputs, outputs in create_windows(length, self._window_size)
            for field in (
                start + inputs.start,
                len(inputs),
                outputs.start - inputs.start,
                len(outputs),
            )
        )
        starts, lengths, output_offsets, output_lengths = windows.view(-1, 4).unbind(dim=1)

        # A sequence is three ranges of `inputs`: the start tokens, a window and the end tokens.
        start_ids, end_ids = self._splitter.start_token_ids, self._splitter.end_token_ids
        special_ids = _to_tensor(start_ids + end_ids).to(vectors.device, non_blocking=True)
        inputs = torch.cat([self.pretrained.get_input_embeddings()(special_ids), vectors])
        range_starts = torch.tensor([0, len(special_ids), len(start_ids)]).repeat(len(starts), 1)
        range_lengths = torch.tensor([len(start_ids), 0, len(end_ids)]).repeat(len(starts), 1)
        range_starts[:, 1] += starts
        range_lengths[:, 1] += lengths
        input_rows = concatenate_ranges(range_starts.flatten(), range_lengths.flatten())

        states, first_rows = self._run_encoder(inputs, input_rows, range_lengths.sum(dim=1))
        output_starts = first_rows + len(start_ids) + output_offsets
        return states, concatenate_ranges(output_starts, output_lengths)

    def _run_encoder(
        self, inputs: Tensor, input_rows: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the (rows, dim) states, and the first row index of each sequence.

        `input_rows` concatenates the sequences, which have `lengths` and index `inputs`.
        """
        device = inputs.device
        if not self.training and device not in self._inference_encoders:
            self._inference_encoders[device] = convert_precision(self.pretrained, self._precision)
        encoder: Any = self.pretrained if self.training else self._inference_encoders[device]
        inputs = inputs.to(encoder.dtype)

        offsets, first_rows = compute_offsets(lengths), torch.empty_like(lengths)
        states, row_count = [], 0
        for batch, length in create_encoder_batches(
            lengths.tolist(), self._max_length, self.training, device
        ):
            positions = torch.arange(length)
            is_subword = positions < lengths[batch, None]  # (batch, length)
            rows = input_rows[(offsets[batch, None] + positions) * is_subword]
            embedded = nn.functional.embedding(rows.to(device, non_blocking=True), inputs)
            mask = is_subword.long().to(device, non_blocking=True)
            states.append(self._encode_batch(encoder, embedded, mask).flatten(0, 1))
            first_rows[batch] = row_count + length * torch.arange(len(batch))
            row_count += rows.numel()
        return torch.cat(states).float(), first_rows

    def _encode_batch(self, encoder: Any, inputs: Tensor, mask: Tensor) -> Tensor:
        """Return the states of `inputs`, (batch, length, dim), under the attention `mask`."""
        frozen = self._frozen if self.training else None
        location = find_layer_list(encoder) if self._averages_layers else None
        with (
            select_attention_kernels(inputs.device),
            frozen.skip(inputs, mask) if frozen else nullcontext(0.0) as frozen_total,
            skip_padding(encoder, mask == 0),
            record_inputs(getattr(*location) if location else ()) as layer_inputs,
        ):
            states = encoder(inputs_embeds=inputs, attention_mask=mask).last_hidden_state
        if location is None:
            return states
        total = sum_normalized([*layer_inputs, states], frozen_total)
        return total / (encoder.config.num_hidden_layers + 1)


def _pool_words(
    states: Tensor, rows: Tensor, subword_bounds: Tensor, passage_bounds: Tensor
) -> Tensor:
    """Return the mean of each word's subword states, (batch, length, dim), padded with zeros.

    Args:
        states: The encoder's states, (rows, dim).
        rows: Each subword's index into `states`.
        subword_bounds: Each word's first subword index, followed by the subword count.
        passage_bounds: Each passage's start and end word index, (batch, 2).
    """
    starts, ends = passage_bounds.split(1, dim=1)
    positions = torch.arange(int((ends - starts).max()) + 1)
    bounds = subword_bounds[torch.minimum(starts + positions, ends)]  # (batch, length + 1)
    bag_sizes = bounds.diff(dim=1).flatten()
    bag_rows = rows[concatenate_ranges(bounds[:, :-1].flatten(), bag_sizes)]
    to_device = partial(Tensor.to, device=states.device, non_blocking=True)
    means = nn.functional.embedding_bag(
        to_device(bag_rows), states, to_device(compute_offsets(bag_sizes)), mode="mean"
    )
    return means.unflatten(0, (len(bounds), -1))


def _to_tensor(integers: Iterable[int]) -> Tensor:
    """Convert through NumPy, which is several times as fast as `torch.tensor`."""
    return torch.from_numpy(np.fromiter(integers, dtype=np.int64))
