"""Beam search: the paper's Algorithm 1, in n network steps instead of n(n+1)/2.

A relation cell's features depend on the words and the diagonal, never on another relation cell. So
only the diagonal needs a beam, and its best table has the best label in each cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.data.labels import NO_RELATION, LabelScheme
from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.tables import Tables


class BeamState(NamedTuple):
    """The beam after one step. A row without a valid hypothesis scores -inf."""

    prefixes: Tensor  # (rows, steps so far)
    scores: Tensor  # (batch, width), by equation 3
    parents: Tensor  # (rows,), each row's row in the previous beam
    label_states: Tensor  # (rows, dim)
    tag_scores: Tensor  # (rows of the previous beam, tags), the scores of the last step


def run_beam_search(
    tables: Tables, beam_size: int, locally_normalized: bool = False, bonus: Tensor | None = None
) -> Iterator[BeamState]:
    """Fill the diagonals, and yield the beam after each step.

    Args:
        tables: The scorers of the batch.
        beam_size: The width of the search.
        locally_normalized: Whether each step's scores are log-probabilities.
        bonus: Added to the tag scores, (batch, steps, tags).
    """
    scorer, batch = tables.diagonal_scorer, len(tables.steps.lengths)
    sentences = tables.steps.get_row_sentences(batch)[:, None]
    state = scorer.start()
    prefixes = sentences.new_zeros((batch, 0))
    scores = torch.zeros((batch, 1), device=sentences.device)

    for step in range(tables.steps.count):
        tag_scores = tables.score_next(state, prefixes)  # (batch, width, tags)
        _, width, tag_count = tag_scores.shape
        step_scores = tag_scores.log_softmax(dim=-1) if locally_normalized else tag_scores
        expansions = scores[..., None] + step_scores
        if bonus is not None:
            expansions = expansions + bonus[:, step, None]

        scores, best = expansions.flatten(1).topk(min(beam_size, width * tag_count))
        best = best.add(sentences, alpha=width * tag_count).flatten()
        parents = best // tag_count
        prefixes = torch.cat([prefixes.index_select(0, parents), best[:, None] % tag_count], dim=1)
        state = scorer.advance(tuple(part.index_select(0, parents) for part in state), prefixes)
        yield BeamState(prefixes, scores, parents, state[0], tag_scores.flatten(0, 1))


@torch.inference_mode()
def decode_tables(
    tables: Tables,
    beam_size: int,
    locally_normalized: bool = False,
    with_relations: bool = True,
    is_constrained: bool = True,
) -> list[Annotation]:
    """Return the annotation of each sentence's best table.

    Args:
        tables: The scorers of the batch.
        beam_size: The width of the search.
        locally_normalized: Whether each cell's scores are log-probabilities.
        with_relations: Whether to predict relations as well as entities.
        is_constrained: Whether local normalization is over the valid tags, instead of all tags.
    """
    # A normalizer over all tags is common to the hypotheses, so the search omits it.
    history = list(run_beam_search(tables, beam_size, locally_normalized and is_constrained))
    tags, scores = history[-1].prefixes, history[-1].scores
    label_states, tag_log_probabilities = _trace_back(tables, history)

    cells = tables.find_candidate_cells(tags, scores.isfinite().flatten())
    if not with_relations:
        cells = Cells(cells.entities, cells.firsts[:0], cells.seconds[:0])
    cell_scores = tables.score_cells(cells, label_states)
    cell_log_probabilities = cell_scores.double().log_softmax(dim=-1)
    best_cell_scores = (cell_log_probabilities if locally_normalized else cell_scores).amax(dim=-1)

    totals = scores.flatten().index_add(0, cells.rows, best_cell_scores.float()).view_as(scores)
    is_best = torch.zeros_like(totals, dtype=torch.bool).scatter(1, totals.argmax(1)[:, None], True)
    return _build_annotations(
        is_best, cells, tag_log_probabilities, cell_log_probabilities, tables.constraints.labels
    )


@torch.inference_mode()
def decode_relations(tables: Tables, tags: Tensor) -> list[Annotation]:
    """Return the annotation of the best of `tables` whose diagonals are fixed to `tags`."""
    _, label_states = tables.score_all(tags)
    is_best = torch.ones((len(tags), 1), dtype=torch.bool, device=tags.device)
    cells = tables.find_candidate_cells(tags, is_best.flatten())
    cell_log_probabilities = tables.score_cells(cells, label_states).double().log_softmax(dim=-1)
    tag_log_probabilities = torch.zeros_like(tags, dtype=torch.double)
    return _build_annotations(
        is_best, cells, tag_log_probabilities, cell_log_probabilities, tables.constraints.labels
    )


def _trace_back(tables: Tables, history: list[BeamState]) -> tuple[Tensor, Tensor]:
    """Return the last beam's label states (rows, steps + 1, dim) and log-probabilities."""
    rows = torch.arange(len(history[-1].parents), device=history[-1].parents.device)
    label_states, tag_scores = [], []
    for beam_state in reversed(history):
        label_states.append(beam_state.label_states.index_select(0, rows))
        rows = beam_state.parents.index_select(0, rows)
        tag_scores.append(beam_state.tag_scores.index_select(0, rows))
    label_states.append(tables.diagonal_scorer.start()[0].index_select(0, rows))
    # Calibration distinguishes 0.999999 from 0.9999999, which float32 cannot.
    log_probabilities = torch.stack(tag_scores[::-1], dim=1).double().log_softmax(dim=-1)
    selected = log_probabilities.gather(-1, history[-1].prefixes[..., None]).squeeze(-1)
    return torch.stack(label_states[::-1], dim=1), selected


def _build_annotations(
    is_best: Tensor,
    cells: Cells,
    tag_log_probabilities: Tensor,
    cell_log_probabilities: Tensor,
    labels: LabelScheme,
) -> list[Annotation]:
    """A mention's probability is that of its tags, and a relation's includes its mentions'."""
    annotations = [Annotation() for _ in range(len(is_best))]
    entities = cells.entities
    in_best = is_best.flatten()[entities.rows]

    cumulative = torch.nn.functional.pad(tag_log_probabilities.cumsum(dim=1), (1, 0))
    before, after = (
        cumulative[entities.rows, s] for s in (entities.first_steps, entities.end_steps)
    )
    probabilities = (after - before).exp()
    (selected,) = in_best.nonzero(as_tuple=True)  # each use of a mask would wait for a GPU
    for sentence, mention, probability in zip(
        entities.sentences[selected].tolist(),
        entities.to_mentions(labels, selected),
        probabilities[selected].tolist(),
        strict=True,
    ):
        annotations[sentence].mentions[mention] = probability

    log_probabilities, cell_labels = cell_log_probabilities.max(dim=-1)
    (selected,) = (in_best[cells.firsts] & (cell_labels != NO_RELATION)).nonzero(as_tuple=True)
    firsts, seconds = cells.firsts[selected], cells.seconds[selected]
    for sentence, first, cell, second, probability in zip(
        entities.sentences[firsts].tolist(),
        entities.to_mentions(labels, firsts),
        cell_labels[selected].tolist(),
        entities.to_mentions(labels, seconds),
        (
            log_probabilities[selected].exp() * probabilities[firsts] * probabilities[seconds]
        ).tolist(),
        strict=True,
    ):
        for relation in labels.decode_cell(first, cell, second):
            annotations[sentence].relations[relation] = probability
    return annotations
