"""Fits the weights of `mnist_express.reading.doubt` on generated scenes, and prints them."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from mnist_express import load_model
from mnist_express.reading import doubt
from mnist_express.reading.finder.characters import bounds
from mnist_express.reading.finder.network import OTHER
from mnist_express.reading.finder.search import find_writing
from mnist_express.reading.layout.spaces import Group
from mnist_express.reading.layout.tables import find_layout
from mnist_express.reading.model import Model
from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.result import holds
from mnist_express.reading.transcribe import SURE_CHARACTER, spelled
from mnist_express.reading.troubles import is_suspect
from tools.finder.glyphs import cached_glyphs
from tools.finder.scenes import Scene, random_scene

SEED = 1_000_003  # no training uses it
SMALLEST = 12  # pixels


def truth_at(group: Group, others: list[Group], scene: Scene) -> str:
    """What is really written where a group was found; and beside it, unless that is another's."""
    size, box = group[0].size, bounds(group)
    near = np.clip(box + size * np.array([-0.8, -0.2, 0.8, 0.2]), 0, scene.grey.shape[::-1] * 2)
    return "".join(
        own.text
        for own in scene.characters
        if holds(box, own.box)
        or (holds(near, own.box) and not any(holds(bounds(other), own.box) for other in others))
    )


def judged_numbers(scene: Scene, model: Model) -> Iterator[tuple[doubt.Evidence, bool]]:
    writing = find_writing(decode(Image.fromarray(scene.grey)))
    opinions = model.opinions(writing.characters)
    layout = find_layout(writing)
    groups = [group for line in layout.lines for group in line]
    for group in groups if not writing.page.turns else []:
        text, confidences = spelled(group, opinions)
        # Any other number is unsure whatever its chance.
        sure = OTHER not in text and confidences.min() >= SURE_CHARACTER
        if sure and not is_suspect(group, text, writing, layout):
            right = doubt.value_of(text) == doubt.value_of(truth_at(group, groups, scene))
            yield doubt.evidence(group, text, confidences, writing), right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=6000)
    parser.add_argument("--work", type=Path, default=Path("artifacts/finder"))
    arguments = parser.parse_args()
    glyphs, model = cached_glyphs(arguments.work, 0), load_model(taught=False)
    rng, numbers = np.random.default_rng(SEED), []
    for _ in range(arguments.scenes):
        scene = random_scene(glyphs, rng)
        if not scene.turns and all(own.size >= SMALLEST for own in scene.characters):
            numbers += judged_numbers(scene, model)
    X, right = map(np.array, zip(*numbers, strict=True))
    fitted = LogisticRegression(alpha=0.1, max_iter=1000).fit(X, right)
    print(f"WEIGHTS = Evidence{tuple(fitted.coef_[0].round(2).tolist())}")
    print(f"INTERCEPT = {fitted.intercept_[0]:.2f}")
    print(f"{len(X):,} numbers, {1 - right.mean():.1%} of them wrong")
    for sure in (0.7, 0.8, 0.9, 0.95):
        ok = fitted.predict_proba(X)[:, 1] >= sure
        print(f"From {sure}: {ok.mean():.1%} are ok, and {1 - right[ok].mean():.2%} of those wrong")


if __name__ == "__main__":
    main()
