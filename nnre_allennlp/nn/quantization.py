"""A linear layer that multiplies 8-bit integers, with oneDNN's kernels."""

import torch
from torch import Tensor, nn

MAX_MAGNITUDE = 127
UNSIGNED_ZERO_POINT = 128
EPSILON = 1e-8


class Int8Linear(nn.Module):
    """An inference-only int8 version of a linear layer, with float32 inputs and outputs.

    The weights and the inputs have one scale per row, and integer sums are exact, so a row's output
    is independent of the other rows.

    Args:
        layer: The float32 layer.
        sample_inputs: Typical inputs, (rows, in_features). Their outlier features are scaled down
            before quantization, and the weights are scaled up to compensate.
    """

    @torch.no_grad()
    def __init__(self, layer: nn.Linear, sample_inputs: Tensor | None = None) -> None:
        super().__init__()
        weight: Tensor = layer.weight
        self._smoothing_factors = None
        if sample_inputs is not None:
            self._smoothing_factors = _compute_smoothing_factors(sample_inputs, weight)
            weight = weight / self._smoothing_factors
        integers, scales = _quantize_weight(weight)
        is_x86 = torch.cpu.get_capabilities()["architecture"] == "x86_64"
        self._multiply = (_X86Product if is_x86 else _ArmProduct)(integers, scales)
        self._weight_sums = integers.sum(dim=1) * scales
        self._bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        """Map `inputs` from (..., in_features) to (..., out_features)."""
        rows = inputs.flatten(0, -2)
        if self._smoothing_factors is not None:
            rows = rows * self._smoothing_factors
        integers, scales, centers = _quantize_inputs(rows)
        outputs = self._multiply(integers)  # (rows, out_features)
        torch.addcmul(self._bias, outputs, scales, out=outputs)
        return outputs.addcmul_(centers, self._weight_sums).unflatten(0, inputs.shape[:-1])


class _X86Product:
    """Computes `inputs @ weight.T * scales`. x86 multiplies unsigned inputs by signed weights."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self._weight, self._scales = torch.ops.onednn.qlinear_prepack(weight, None), scales
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            qx=inputs.view(torch.uint8) ^ UNSIGNED_ZERO_POINT,  # adds the zero point
            x_scale=1.0,  # oneDNN takes only one scale for all rows
            x_zero_point=UNSIGNED_ZERO_POINT,
            qw=self._weight,
            w_scale=self._scales,
            w_zero_point=self._zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )


class _ArmProduct:
    """Computes `inputs @ weight.T * scales`. oneDNN's KleidiAI kernels take no per-row scales."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self._weight, self._scales = weight.T.contiguous(), scales

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch._int_mm(inputs, self._weight).float().mul_(self._scales)


def _compute_smoothing_factors(sample_inputs: Tensor, weight: Tensor) -> Tensor:
    """Return a factor of at most 1 for each input feature (SmoothQuant, Xiao et al. 2023).

    The factors are powers of two, so that they do not follow the rounding error of `sample_inputs`.
    """
    input_squares, weight_squares = (
        matrix.square().mean(dim=0) + EPSILON for matrix in (sample_inputs, weight)
    )
    exponents = (input_squares / weight_squares).log2() / 4
    return (exponents.median() - exponents).round().clamp(max=0).exp2()


def _quantize_weight(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return int8 values that saturate no kernel, and the scale of each row.

    Without VNNI, x86 adds the products of two adjacent features in 16 bits. Inputs are at most 255,
    so the two weights may sum to 128, which is less restrictive than 7-bit weights.
    """
    pair_sums = weight[:, :-1:2] + weight[:, 1::2]
    magnitudes = torch.cat([weight, pair_sums], dim=1).abs_().amax(dim=1)
    scales = magnitudes.clamp(min=EPSILON) / MAX_MAGNITUDE
    return (weight / scales[:, None]).round_().to(torch.int8), scales


def _quantize_inputs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return int8 values, and (rows, 1) scales and centers: `rows ≈ values * scales + centers`."""
    minima, maxima = rows.amin(dim=1, keepdim=True), rows.amax(dim=1, keepdim=True)
    centers = (minima + maxima) / 2
    radii = torch.maximum(maxima - centers, centers - minima)  # unequal only by rounding
    scales = radii.clamp(min=EPSILON) / MAX_MAGNITUDE
    return (rows - centers).div_(scales).round_().to(torch.int8), scales, centers
