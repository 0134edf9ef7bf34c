"""Trains the finder on generated scenes, and writes its weights into the package."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from mnist_express.reading.finder.network import CLASSES
from tools.finder.batches import batches
from tools.finder.glyphs import Glyphs, cached_glyphs
from tools.finder.losses import LOSS_WEIGHTS, distillation_loss, losses
from tools.finder.network import Finder, export, widened
from tools.finder.optimizer import Optimizer
from tools.finder.quantize import quantize

LEARNING_RATE = 3e-3
WARM_UP = 100
SAVE_EVERY = 500
TEACHERS_SHARE = 0.8  # of the loss on classes; the labels have the rest
TEACHERS_LEAD = 0.25  # of a run, during which that share grows from nothing


def has_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is ten times slower than single precision."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cuda" or any(has for name, has in capabilities.items() if "bf16" in name)


class Learner:
    def __init__(self, network: Finder, device: torch.device) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)
        self._optimizer = Optimizer(network)
        self._weights = torch.tensor([*LOSS_WEIGHTS.values()], device=device)
        self._autocast = torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
        self._scored = torch.compile(self._score, disable=device.type == "cpu")

    def step(
        self, batch: list[Tensor], rate: float, teachers: Tensor | None = None, share: float = 0
    ) -> tuple[Tensor, Tensor]:
        """Learn from a batch, and from a teacher's logits. Returns the losses and its logits."""
        self.network.zero_grad()
        parts, logits = self._scored(batch)
        loss = parts @ self._weights
        if teachers is not None:
            labels = parts[[*LOSS_WEIGHTS].index("classes")]
            taught = distillation_loss(logits, teachers, batch)
            loss = loss + share * LOSS_WEIGHTS["classes"] * (taught - labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        self._optimizer.step(rate)
        return parts.detach(), logits.detach()

    def _score(self, batch: list[Tensor]) -> tuple[Tensor, Tensor]:
        with self._autocast:
            outputs = self.network(batch[0][:, :3].contiguous(memory_format=torch.channels_last))
        own = losses(outputs, batch)
        logits = outputs[2][:, : len(CLASSES)].float()
        return torch.stack([own[name] for name in LOSS_WEIGHTS]), logits


def train(
    glyphs: Glyphs, steps: int, batch_size: int, work: Path, seed: int, *, distil: bool
) -> None:
    """Go on from the checkpoint in `work`, if there is one, and write `finder.onnx` beside it."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finder, done = Finder(), 0
    if (checkpoint := work / "checkpoint.npz").exists():
        weights = dict(np.load(checkpoint))
        done = int(weights.pop("step"))
        finder.load_state_dict({name: torch.from_numpy(own) for name, own in weights.items()})
    teacher = Learner(widened(finder), device) if distil else None
    student, history, start = Learner(finder, device), [], time.monotonic()
    average = AveragedModel(finder, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    source = batches(glyphs, batch_size, [seed, done], device)
    for step, batch in zip(range(done + 1, steps + 1), source, strict=False):
        progress = (step - done) / (steps - done)
        rate = LEARNING_RATE * min((step - done) / WARM_UP, 1, 1.6 * (1 - step / steps))
        teachers = teacher.step(batch, rate)[1] if teacher else None
        share = TEACHERS_SHARE * min(progress / TEACHERS_LEAD, 1)
        history.append(student.step(batch, rate, teachers, share)[0])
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
    parser.add_argument("--steps", type=int, default=195_000)
    parser.add_argument("--batch", type=int, default=4, help="strips of scenes in a step")
    parser.add_argument("--work", type=Path, default=Path("artifacts/finder"), help="checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--distil", action="store_true", help="learn from a wider network too")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the other cores make scenes
    torch.backends.cudnn.benchmark = True
    glyphs = cached_glyphs(arguments.work, arguments.seed)
    train(
        glyphs,
        arguments.steps,
        arguments.batch,
        arguments.work,
        arguments.seed,
        distil=arguments.distil,
    )
    quantize(arguments.work / "finder.onnx", glyphs)


if __name__ == "__main__":
    main()
