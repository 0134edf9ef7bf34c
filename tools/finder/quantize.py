"""Writes the trained network into the package with 8-bit weights, which run twice as fast."""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from mnist_express.reading.finder.network import padded_input
from tools.finder.glyphs import Glyphs, cached_glyphs
from tools.finder.scenes import random_scene

WEIGHTS = Path(__file__).parents[2] / "mnist_express/reading/finder/finder.onnx"
SCENES = 300  # on which the range of each layer's activations is measured


class Scenes(CalibrationDataReader):
    def __init__(self, glyphs: Glyphs) -> None:
        rng = np.random.default_rng(0)
        self._scenes = (random_scene(glyphs, rng) for _ in range(SCENES))

    def get_next(self) -> dict[str, np.ndarray] | None:
        scene = next(self._scenes, None)
        return scene and {"planes": padded_input(scene.grey)}


def quantize(trained: Path, glyphs: Glyphs) -> None:
    """The first layer and the heads stay in floating point: they are cheap, and sensitive."""
    nodes = [node.name for node in onnx.load(trained).graph.node]
    inner = ("/to_quarter", "/to_eighth", "/to_sixteenth", "/at_", "/up_")
    quantize_static(
        trained,
        WEIGHTS,
        Scenes(glyphs),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
        nodes_to_quantize=[name for name in nodes if name.startswith(inner)],
        per_channel=True,
        reduce_range=True,  # 7 bits, or sums saturate on processors without VNNI
        activation_type=QuantType.QUInt8,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("artifacts/finder"))
    work = parser.parse_args().work
    quantize(work / "finder.onnx", cached_glyphs(work, 0))


if __name__ == "__main__":
    main()
