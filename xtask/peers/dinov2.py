"""al-embed's embeddings, computed with transformers and Pillow.

    dinov2.py FRAMING SIDE[,SIDE...] BLOCKS IMAGE...

prints a line for each image file. FRAMING is `padded`, `photo` or `object`.
"""

import functools
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import Dinov2Model

PATCH = 14
MEAN = [0.485, 0.456, 0.406]
DEVIATION = [0.229, 0.224, 0.225]
PROJECTION = Path(__file__).parents[2] / "crates/al-embed/src/embedder/projection.bin"
T = Image.Transpose
TURNS = [None, T.TRANSPOSE, T.ROTATE_180, T.TRANSVERSE]


@functools.cache
def network(n_blocks):
    return Dinov2Model.from_pretrained("facebook/dinov2-small", num_hidden_layers=n_blocks)


def resized(image, side):
    """In floating point, since Pillow rounds 8-bit images between its two passes."""
    planes = [it.convert("F").resize((side, side), Image.Resampling.BICUBIC) for it in image.split()]
    return Image.fromarray((np.stack(planes, 2) + 0.5).clip(0, 255).astype(np.uint8))


def centred(image, side, colour):
    square = Image.new("RGB", (side, side), tuple(colour.tolist()))
    square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
    return square


def middle(image):
    short = min(image.size)
    left, top = (image.width - short) // 2, (image.height - short) // 2
    return image.crop((left, top, left + short, top + short))


def background(image):
    """The border's median colour, and three median deviations from it."""
    pixels = np.asarray(image).astype(int)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = np.sort(border, axis=0)[len(border) // 2]
    return colour, min(3 * np.sort(abs(border - colour).max(1))[len(border) // 2], 20)


def tensor(pixels):
    return torch.tensor((np.asarray(pixels) / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]


@torch.no_grad()
def whole(picture, n_blocks):
    tokens = network(n_blocks)(tensor(picture)).last_hidden_state[0]
    return torch.cat([tokens[0], tokens[1:].mean(0)]).numpy()


def patches_of(picture):
    grid = picture.width // PATCH
    pixels = np.asarray(picture).astype(int).reshape(grid, PATCH, grid, PATCH, 3)
    return pixels.swapaxes(1, 2).reshape(-1, PATCH, PATCH, 3)


@torch.no_grad()
def pooled_object(image, side, n_blocks, turn=None):
    """The mean token of the object's patches, before the projection."""
    colour, noise = background(image)
    square = centred(image if turn is None else image.transpose(turn), max(image.size), colour)
    grid = side // PATCH
    n_kept = grid * grid * 5 // 16

    def contrasts(patches):
        return (np.maximum(abs(patches - colour) - noise, 0) ** 2).sum((1, 2, 3))

    patches = patches_of(resized(square, side))
    running = np.cumsum(np.sort(contrasts(patches))[::-1])
    n_covered = 1 + (50 * running < 49 * running[-1]).sum()
    if n_covered > 0.75 * n_kept:
        smaller = resized(square, int(side * np.sqrt(0.75 * n_kept / n_covered)))
        patches = patches_of(centred(smaller, side, colour))
    contrast = contrasts(patches)
    order = np.argsort(-contrast, kind="stable")
    kept, rest = order[:n_kept], np.sort(order[n_kept:])

    # Where al-embed counts a token many times over, this really repeats it.
    patches, places = patches.astype(float), np.arange(grid * grid)
    cells = np.stack([rest // grid, rest % grid], 1)
    quarters = (2 * cells // grid) @ [2, 1]
    for quarter in np.unique(quarters):
        members, at = rest[quarters == quarter], cells[quarters == quarter]
        patches[members] = patches[members].mean(0)
        places[members] = members[((len(at) * at - at.sum(0)) ** 2).sum(1).argmin()]
    picture = patches.reshape(grid, grid, PATCH, PATCH, 3).swapaxes(1, 2).reshape(side, side, 3)

    model = network(n_blocks)
    tokens = model.embeddings(tensor(picture))
    positions = model.embeddings.interpolate_pos_encoding(tokens, side, side)[:, 1:]
    tokens[:, 1:] += positions[:, places] - positions
    weights = np.sqrt(contrast[kept] + 1)
    means = []
    for layer in model.encoder.layer:
        tokens = layer(tokens)
        means.append(weights @ model.layernorm(tokens)[0, 1 + kept].numpy() / weights.sum())
    return np.mean(means[-4:], axis=0)


def embed(image, framing, sides, n_blocks):
    if framing == "padded":
        square = centred(image, max(image.size), background(image)[0])
        return whole(resized(square, sides[0]), n_blocks)
    if framing == "photo":
        views = [middle(image), middle(image.transpose(T.FLIP_LEFT_RIGHT))] * 2
        return np.mean([whole(resized(*view), n_blocks) for view in zip(views, sides)], axis=0)
    pooled = [pooled_object(image, side, n_blocks, turn) for side, turn in zip(sides, TURNS)]
    projection = np.fromfile(PROJECTION, np.int8).reshape(-1, 384).astype(float)
    return projection @ np.mean(pooled, axis=0) / np.linalg.norm(projection, axis=1)


if __name__ == "__main__":
    framing, sides, n_blocks, *paths = sys.argv[1:]
    for path in paths:
        image = Image.open(path).convert("RGB")
        values = embed(image, framing, [int(side) for side in sides.split(",")], int(n_blocks))
        print(*(f"{value:.4f}" for value in values))
