"""Fits the weights of `mnist_express.doubt` on generated scenes, and prints them."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from mnist_express import doubt, load_model
from mnist_express.imaging.decode import decode
from mnist_express.imaging.finder import find_writing
from mnist_express.imaging.lines import Group, find_lines
from mnist_express.imaging.network import OTHER
from mnist_express.model import Model
from mnist_express.transcribe import spelled
from tools.finder.glyphs import cached_glyphs
from tools.finder.scenes import Scene, random_scene

SEED = 1_000_003  # no training uses it
SMALLEST = 12  # pixels


def truth_at(group: Group, scene: Scene) -> str:
    """What is really written where a group was found, and right beside it."""
    boxes = np.array([character.box for character in group])
    room = np.array([0.7, 0.2]) * group[0].size
    low, high = boxes[:, :2].min(axis=0) - room, boxes[:, 2:].max(axis=0) + room
    high = np.minimum(high, scene.grey.shape[::-1])
    centers = [(own.box[:2] + own.box[2:]) / 2 for own in scene.characters]
    inside = [(np.maximum(low, 0) < center).all() and (center < high).all() for center in centers]
    return "".join(own.text for own, near in zip(scene.characters, inside, strict=True) if near)


def judged_numbers(scene: Scene, model: Model) -> Iterator[tuple[doubt.Evidence, bool]]:
    writing = find_writing(decode(scene.grey))
    opinions = model.opinions(writing.characters)
    for line in find_lines(writing) if not writing.page.turns else []:
        for group in line:
            text, confidences = spelled(group, opinions)
            if OTHER not in text:
                right = doubt.value_of(text) == doubt.value_of(truth_at(group, scene))
                yield doubt.evidence(group, text, confidences, writing), right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=8000)
    parser.add_argument("--work", type=Path, default=Path("artifacts/finder"))
    arguments = parser.parse_args()
    glyphs, model = cached_glyphs(arguments.work, 0), load_model(taught=False)
    rng, numbers = np.random.default_rng(SEED), []
    for _ in range(arguments.scenes):
        scene = random_scene(glyphs, rng)
        if not scene.turns and all(own.size >= SMALLEST for own in scene.characters):
            numbers += judged_numbers(scene, model)
    X, right = map(np.array, zip(*numbers, strict=True))
    fitted = LogisticRegression(C=10, max_iter=1000).fit(X, right)
    print(f"WEIGHTS = Evidence{tuple(fitted.coef_[0].round(2).tolist())}")
    print(f"INTERCEPT = {fitted.intercept_[0]:.2f}")
    print(f"{len(X):,} numbers, {1 - right.mean():.1%} of them wrong")
    for sure in (0.8, 0.9, 0.95, 0.98):
        ok = fitted.predict_proba(X)[:, 1] >= sure
        print(f"From {sure}: {ok.mean():.1%} are ok, and {1 - right[ok].mean():.2%} of those wrong")


if __name__ == "__main__":
    main()
