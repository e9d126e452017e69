"""The local and the global loss (section 2.4), each summed over the batch."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from nnre_allennlp.data.labels import NO_RELATION, OUTSIDE
from nnre_allennlp.nn.table_filling.gold import UNKNOWN, GoldTables
from nnre_allennlp.nn.table_filling.search import run_beam_search
from nnre_allennlp.nn.table_filling.tables import Tables

FORCING_BONUS = 1e4


def compute_local_loss(
    tables: Tables, gold: GoldTables, sampling_rate: float = 0.0, is_constrained: bool = True
) -> Tensor:
    """Return equation 2: the cross-entropy of each cell, given the cells before it.

    Args:
        tables: The scorers of the batch.
        gold: The gold tables.
        sampling_rate: The fraction of preceding tags that are the model's own predictions
            (scheduled sampling, Bengio et al. 2015).
        is_constrained: Whether a tag competes only with those that may follow the previous one.
    """
    history = _sample_tags(tables, gold, sampling_rate) if sampling_rate else gold.tags
    if is_constrained:
        tag_scores, label_states = tables.score_all(history, forced_valid_tags=gold.tags)
    else:
        tag_scores, label_states = tables.diagonal_scorer.score_all(history)
    cells = tables.find_candidate_cells(history, gold.has_relation_labels)
    cell_scores = tables.score_cells(cells, label_states)
    tag_losses = -_gather_scores(tag_scores.float().log_softmax(dim=-1), gold.tags)
    labels, probabilities = gold.get_cell_labels(cells)
    cell_losses = -cell_scores.log_softmax(dim=-1)
    soft_losses = torch.lerp(
        cell_losses[:, NO_RELATION], _gather_scores(cell_losses, labels.clamp(min=0)), probabilities
    )
    return (tag_losses * gold.tag_weights).sum() + (soft_losses * (labels != UNKNOWN)).sum()


def compute_global_loss(
    tables: Tables,
    gold: GoldTables,
    beam_size: int,
    on_search: Callable[[Tensor], object] | None = None,
) -> Tensor:
    """Return equation 4 with early update (Andor et al. 2016).

    The partition function sums over the last beam that contains the gold prefix: over its
    expansions by one tag if the prefix is incomplete, and otherwise over all of its tables.

    Args:
        tables: The scorers of the batch.
        gold: The gold tables.
        beam_size: The width of the search.
        on_search: Receives whether each sentence's gold prefix fell out of the beam, (batch,).
    """
    prefixes, is_alive, depths = _find_last_gold_beam(tables, gold, beam_size)
    batch, width, step_count = prefixes.shape
    if on_search:
        on_search(depths < step_count)
    sentences, tags = tables.steps.get_row_sentences(batch * width), prefixes.flatten(0, 1)
    rows = torch.arange(len(tags), device=tags.device)
    in_prefix = torch.arange(step_count, device=tags.device) < depths[sentences, None]
    is_finished = depths[sentences] == step_count

    # The search records no gradients, so its hypotheses are rescored, all steps at once.
    tag_scores, label_states = tables.score_all(tags)  # (rows, steps, tags)
    prefix_scores = _gather_scores(tag_scores, tags).masked_fill(~in_prefix, 0).sum(dim=1)

    next_steps = depths[sentences].clamp(max=step_count - 1)
    next_scores = tag_scores[rows, next_steps]  # (rows, tags)
    gold_next_scores = _gather_scores(next_scores, gold.tags[sentences, next_steps])
    total_log_scores = prefix_scores + next_scores.logsumexp(dim=-1).masked_fill(is_finished, 0)
    gold_scores = prefix_scores + gold_next_scores.masked_fill(is_finished, 0)

    # Given a diagonal, the candidate cells are independent, so the sum over its tables is exact.
    cells = tables.find_candidate_cells(
        tags, is_finished & is_alive.flatten() & gold.has_relation_labels[sentences]
    )
    cell_scores = tables.score_cells(cells, label_states)
    cell_totals, (labels, _) = cell_scores.logsumexp(dim=-1), gold.get_cell_labels(cells)
    gold_cell_scores = _gather_scores(cell_scores, labels.clamp(min=0))
    total_log_scores = total_log_scores.index_add(0, cells.rows, cell_totals)
    gold_scores = gold_scores.index_add(
        0, cells.rows, cell_totals.where(labels == UNKNOWN, gold_cell_scores)
    )

    is_gold = is_alive.flatten() & ((tags == gold.tags[sentences]) | ~in_prefix).all(dim=1)
    log_partition = (
        total_log_scores.view(batch, width).masked_fill(~is_alive, -torch.inf).logsumexp(dim=1)
    )
    return (log_partition - gold_scores[is_gold]).sum()


def _find_last_gold_beam(
    tables: Tables, gold: GoldTables, beam_size: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return its prefixes (batch, width, steps), their validity, and their length (batch,)."""
    batch, step_count = gold.tags.shape
    with torch.inference_mode():
        history = list(run_beam_search(tables, beam_size))
        is_gold, has_gold = gold.tags.new_ones((batch, 1), dtype=torch.bool), []
        for beam_state, gold_tags in zip(history, gold.tags.split(1, dim=1), strict=True):
            takes_gold_tag = beam_state.prefixes[:, -1].view(batch, -1) == gold_tags
            is_gold = is_gold.take(beam_state.parents).view(batch, -1) & takes_gold_tag
            has_gold.append(is_gold.any(dim=1))
    depths = torch.stack(has_gold).sum(dim=0)

    prefixes = gold.tags.new_full((batch, beam_size, step_count), OUTSIDE)
    is_alive = gold.tags.new_zeros((batch, beam_size), dtype=torch.bool)
    is_alive[:, 0] = True  # at depth 0, the empty table
    for depth in sorted(set(depths.tolist()) - {0}):
        beam_state, is_at_depth = history[depth - 1], depths == depth
        beams = beam_state.prefixes.view(batch, -1, depth)[is_at_depth]
        prefixes[is_at_depth, : beams.shape[1], :depth] = beams
        is_alive[is_at_depth, : beams.shape[1]] = beam_state.scores[is_at_depth] > -torch.inf
    return prefixes, is_alive, depths


@torch.no_grad()
def _sample_tags(tables: Tables, gold: GoldTables, sampling_rate: float) -> Tensor:
    """Return greedy tags, forced to valid gold tags at all but `sampling_rate` of the steps."""
    follows_gold = torch.rand(gold.tags.shape, device=gold.tags.device) >= sampling_rate
    is_gold = one_hot(gold.tags, tables.constraints.labels.tag_count)
    bonus = FORCING_BONUS * is_gold * follows_gold[..., None]
    *_, final_state = run_beam_search(tables, beam_size=1, bonus=bonus)
    return final_state.prefixes


def _gather_scores(scores: Tensor, labels: Tensor) -> Tensor:
    return scores.gather(-1, labels[..., None]).squeeze(-1)
