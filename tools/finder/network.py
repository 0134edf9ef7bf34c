"""The finder: a small U-Net. `Maps`, in the package, says what its outputs mean."""

from copy import deepcopy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mnist_express.reading.finder.network import CLASSES

WIDTHS = (16, 48, 96, 128)  # channels at a half, a quarter, an eighth and a sixteenth of the size
RARE = -4.0  # the first logit of what most pixels are not


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(convolution(width, width), convolution(width, width)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.branch(x))


class Up(nn.Module):
    """Doubles the size of coarse features, and merges them with the fine ones."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, fine, 1)
        self.merge = convolution(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor, *, odd: bool = False) -> Tensor:
        """With `odd`, the fine features may have an odd size, at the cost of some time."""
        enlarged = {"size": fine.shape[2:]} if odd else {"scale_factor": 2.0}
        return self.merge(fine + F.interpolate(self.narrow(coarse), **enlarged))


class Finder(nn.Module):
    def __init__(self, widths: tuple[int, ...] = WIDTHS) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.to_half = convolution(3, half, 4, 2)
        self.to_quarter = nn.Sequential(
            convolution(half, quarter, stride=2), convolution(quarter, quarter)
        )
        self.to_eighth = nn.Sequential(convolution(quarter, eighth, stride=2), Residual(eighth))
        self.to_sixteenth = nn.Sequential(
            convolution(eighth, sixteenth, stride=2), Residual(sixteenth)
        )
        self.up_to_eighth = Up(sixteenth, eighth)
        self.at_eighth = Residual(eighth)
        self.up_to_quarter = Up(eighth, quarter)
        self.up_to_half = Up(quarter, half)
        self.half_head = nn.Conv2d(half, 4 + 5, 1)  # the first four are 2×2 pixels of ink
        self.quarter_head = nn.Conv2d(quarter, len(CLASSES) + 7, 1)
        self.context_head = nn.Conv2d(eighth, len(CLASSES) + 7, 1)
        with torch.no_grad():
            self.half_head.bias[[0, 1, 2, 3, 4, 7, 8]] = RARE

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        half = self.to_half(planes)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        eighth = self.at_eighth(self.up_to_eighth(self.to_sixteenth(eighth), eighth, odd=True))
        quarter = self.up_to_quarter(eighth, quarter)
        fine = self.half_head(self.up_to_half(quarter, half))
        context = F.interpolate(self.context_head(eighth), scale_factor=2.0)
        return F.pixel_shuffle(fine[:, :4], 2), fine[:, 4:], self.quarter_head(quarter) + context


def widened(finder: Finder) -> Finder:
    """A network with each channel twice, which starts with nearly the same answers (Net2Net)."""
    wide, weights = Finder(tuple(2 * width for width in WIDTHS)), finder.state_dict()
    for name, wanted in wide.state_dict().items():
        own = weights[name]
        if own.shape[:1] != wanted.shape[:1]:
            own = torch.cat([own, own])
        if own.shape != wanted.shape:  # twin inputs share a weight unevenly, so that they part
            noise = torch.randn_like(own) * own.std()
            own = torch.cat([own + noise, own - noise], dim=1) / 2
        wanted.copy_(own)
    return wide


def export(finder: Finder, path: Path) -> None:
    """Write ONNX for pictures of any size. This exporter records no paths of source files."""
    outputs = ["full", "half", "quarter"]
    torch.onnx.export(
        deepcopy(finder).cpu().eval(),
        (torch.zeros(1, 3, 64, 64),),
        path,
        input_names=["planes"],
        output_names=outputs,
        dynamic_axes={name: {2: f"{name}_h", 3: f"{name}_w"} for name in ["planes", *outputs]},
        opset_version=17,
        dynamo=False,
    )
