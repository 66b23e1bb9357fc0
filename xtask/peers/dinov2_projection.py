"""How al-embed's `projection.bin` was fitted, on the unlabelled images of `datasets/flowcam-demo`.

    dinov2_projection.py OUTPUT

Stored models depend on the committed matrix, and another machine gives other eigenvectors. So a new
one needs a new `Framing`.
"""

import sys
from pathlib import Path

import numpy as np
from dinov2 import background, pooled_object
from PIL import Image

SIDE, N_BLOCKS, N_OUTPUTS, N_TURNS = 168, 10, 224, 3
IMAGES = Path(__file__).parents[2] / "datasets/flowcam-demo"
TURNS = [None, *Image.Transpose]


def looks(image, rng):
    """The image, and its object as other instruments show theirs, so that colour is not lost."""
    grey = np.asarray(image.convert("L")) / background(image)[0].mean()
    ink = np.pad(np.clip(1 - 1.05 * grey, 0, 1), max(image.size) // 5)[..., None]
    yield image
    for paper, dye in [
        (np.full(3, 255), np.zeros(3)),
        (rng.uniform(190, 255, 3), rng.uniform(0, 200, 3)),
        (rng.uniform(0, 25, 3), rng.uniform(100, 255, 3)),
    ]:
        yield Image.fromarray((paper + ink * (dye - paper)).astype(np.uint8))


def fit(pooled, rng):
    """`pooled` is (images, turns, values). Gives (outputs, values)."""
    rows = pooled.reshape(-1, pooled.shape[2])
    deviations = rows.std(0)
    by_turn = (pooled - pooled.mean(1, keepdims=True)).reshape(rows.shape) / deviations
    variances, axes = np.linalg.eigh(np.cov(by_turn.T))
    whitening = axes / np.sqrt(variances + variances.mean()) / deviations[:, None]
    principal = np.linalg.eigh(np.cov((rows @ whitening).T))[1][:, -N_OUTPUTS:]
    # A random rotation gives the outputs like variances, so that z-scores leave distances alone.
    rotation = np.linalg.qr(rng.normal(size=(N_OUTPUTS, N_OUTPUTS)))[0]
    return (whitening @ principal @ rotation).T


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    pooled = [
        [pooled_object(look, SIDE, N_BLOCKS, TURNS[turn]) for turn in rng.permutation(8)[:N_TURNS]]
        for path in sorted(IMAGES.glob("*/*"))
        for look in looks(Image.open(path).convert("RGB"), rng)
    ]
    matrix = fit(np.array(pooled), rng)
    (127 * matrix / abs(matrix).max(1, keepdims=True)).round().astype(np.int8).tofile(sys.argv[1])
