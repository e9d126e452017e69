"""Input perturbations that regularize training on a small corpus."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor


def drop_words(inputs: Tensor, rate: float) -> Tensor:
    """Zero each word of `inputs`, (batch, length, dim), with probability `rate`."""
    if not rate:
        return inputs
    return inputs * (torch.rand_like(inputs[..., :1]) >= rate)


def compute_adversarial_loss(
    compute_loss: Callable[[list[Tensor]], Tensor],
    inputs: list[Tensor],
    weights: Iterable[Tensor],
    norm: float,
) -> Tensor:
    """Return the loss plus the loss of adversarially perturbed inputs (Miyato et al. 2017).

    Args:
        compute_loss: Maps inputs to the loss.
        inputs: The tensors to perturb, each (batch, length, dim).
        weights: The model's parameters.
        norm: The norm of each sentence's perturbation.
    """
    trainable = [weight for weight in weights if weight.requires_grad]
    loss = compute_loss(inputs)
    gradients = torch.autograd.grad(loss, inputs + trainable, retain_graph=True, allow_unused=True)
    weight_gradients = {
        w: g for w, g in zip(trainable, gradients[len(inputs) :], strict=True) if g is not None
    }
    loss = _PrecomputedGradients.apply(
        loss.detach(), list(weight_gradients.values()), *weight_gradients
    )
    return loss + compute_loss(_perturb_inputs(inputs, gradients[: len(inputs)], norm))


def _perturb_inputs(
    inputs: Sequence[Tensor], gradients: Sequence[Tensor], norm: float
) -> list[Tensor]:
    """Move each sentence's inputs along their gradient, by `norm` in total."""
    norms = torch.cat([gradient.flatten(1) for gradient in gradients], dim=1).norm(dim=1)
    scales = norm / norms.clamp(min=1e-12)[:, None, None]
    return [part + scales * gradient for part, gradient in zip(inputs, gradients, strict=True)]


class _PrecomputedGradients(torch.autograd.Function):
    """A loss with precomputed gradients in place of its graph, which saves a backward pass."""

    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *weights: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, *scales: Tensor) -> tuple[Tensor | None, ...]:
        scale, gradients = float(scales[0]), ctx.gradients
        del ctx.gradients  # so that autograd uses them without a copy
        return (
            None,
            None,
            *(gradients if scale == 1 else (scale * gradient for gradient in gradients)),
        )
