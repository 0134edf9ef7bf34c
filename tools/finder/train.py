"""Trains the finder on generated scenes, and writes its weights into the package."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from mnist_express.reading.finder.network import CLASSES
from tools.finder.batches import batches
from tools.finder.glyphs import Glyphs, cached_glyphs
from tools.finder.network import Finder, export
from tools.finder.optimizer import Optimizer
from tools.finder.quantize import quantize

LEARNING_RATE = 3e-3
WARM_UP = 100
SAVE_EVERY = 500
LOSS_WEIGHTS = {
    **{"centers": 1, "classes": 3, "offsets": 3, "ink": 8, "rulings": 6},
    **{"writing": 2, "sizes": 1.5, "turns": 0.8, "light": 0.4},
}


def losses(outputs: tuple[Tensor, ...], batch: list[Tensor]) -> dict[str, Tensor]:
    full, half, quarter = (output.float() for output in outputs)
    _, _, inside, ink = batch[0].unbind(1)
    centers, dx, dy, _, _, graded, inked = batch[1].unbind(1)
    label, labelled, writing, size, turns, light = batch[2].unbind(1)

    def mean(loss: Tensor, weights: Tensor) -> Tensor:
        return (loss * weights).sum() / (weights.sum() + 1)

    def binary(logits: Tensor, truth: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="none")

    def categorical(logits: Tensor, truth: Tensor) -> Tensor:
        return F.cross_entropy(logits, truth.long(), reduction="none", label_smoothing=0.002)

    # The focal loss of CenterNet: near misses cost little, and easy pixels next to nothing.
    peaks, heat = (centers == 1).float(), half[:, 0].sigmoid()
    focus = torch.where(centers == 1, 1 - heat, heat * (1 - centers) ** 2) ** 2
    dark = inside * (1 - F.interpolate(light[:, None], scale_factor=4.0)[:, 0])
    rest = quarter[:, len(CLASSES) :]
    return {
        "centers": (binary(half[:, 0], peaks) * focus * graded).sum() / (peaks.sum() + 1),
        "classes": mean(categorical(quarter[:, : len(CLASSES)], label), labelled),
        "offsets": mean((half[:, 1] - dx).abs() + (half[:, 2] - dy).abs(), inked),
        "ink": mean(binary(full[:, 0], ink), dark),
        "rulings": mean(binary(half[:, 3:], batch[1][:, 3:5]).mean(1), graded),
        "writing": mean(binary(rest[:, 0], writing), inside[:, ::4, ::4]),
        "sizes": mean((rest[:, 1] - size).abs(), writing * (-size).exp().clamp(max=3)),
        "turns": mean(categorical(rest[:, 2:6], turns), writing * (size > -1)),
        "light": mean(binary(rest[:, 6], light), writing),
    }


def has_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is ten times slower than single precision."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cuda" or any(has for name, has in capabilities.items() if "bf16" in name)


def train(glyphs: Glyphs, steps: int, batch_size: int, work: Path, seed: int) -> None:
    """Go on from the checkpoint in `work`, if there is one, and write `finder.onnx` beside it."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finder, done = Finder().to(device, memory_format=torch.channels_last), 0
    if (checkpoint := work / "checkpoint.npz").exists():
        weights = dict(np.load(checkpoint))
        done = int(weights.pop("step"))
        finder.load_state_dict({name: torch.from_numpy(own) for name, own in weights.items()})
    average = AveragedModel(finder, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    optimizer, history, start = Optimizer(finder), [], time.monotonic()
    bfloat16 = has_bfloat16(device)
    loss_weights = torch.tensor([*LOSS_WEIGHTS.values()], device=device)

    @torch.compile(disable=device.type == "cpu")
    def scored(batch: list[Tensor]) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            outputs = finder(batch[0][:, :3].contiguous(memory_format=torch.channels_last))
        own = losses(outputs, batch)
        return torch.stack([own[name] for name in LOSS_WEIGHTS])

    source = batches(glyphs, batch_size, [seed, done], device)
    for step, batch in zip(range(done + 1, steps + 1), source, strict=False):
        finder.zero_grad()
        history.append((parts := scored(batch)).detach())
        (parts @ loss_weights).backward()
        torch.nn.utils.clip_grad_norm_(finder.parameters(), 5)
        optimizer.step(LEARNING_RATE * min((step - done) / WARM_UP, 1, 1.6 * (1 - step / steps)))
        average.update_parameters(finder)
        if step % SAVE_EVERY == 0 or step == steps:
            weights = {name: own.cpu() for name, own in average.module.state_dict().items()}
            np.savez(checkpoint, step=step, **weights)
            export(average.module, work / "finder.onnx")
            means = zip(LOSS_WEIGHTS, torch.stack(history).mean(0), strict=True)
            report = " ".join(f"{name} {loss:.4f}" for name, loss in means)
            print(f"{step}/{steps} {time.monotonic() - start:.0f} s: {report}", flush=True)
            history.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=160_000)
    parser.add_argument("--batch", type=int, default=4, help="strips of scenes in a step")
    parser.add_argument("--work", type=Path, default=Path("artifacts/finder"), help="checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the other cores make scenes
    torch.backends.cudnn.benchmark = True
    glyphs = cached_glyphs(arguments.work, arguments.seed)
    train(glyphs, arguments.steps, arguments.batch, arguments.work, arguments.seed)
    quantize(arguments.work / "finder.onnx", glyphs)


if __name__ == "__main__":
    main()
