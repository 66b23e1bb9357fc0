"""The embedding of al-image's `full` features, computed with transformers and Pillow.

Prints a line for each image file that is named.
"""

import sys

import numpy as np
import torch
from PIL import Image
from transformers import Dinov2Model

SIDE = 98
N_BLOCKS = 9
MEAN = [0.485, 0.456, 0.406]
DEVIATION = [0.229, 0.224, 0.225]


def portrait(path):
    image = Image.open(path).convert("RGB")
    pixels = np.asarray(image)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background = np.sort(border, axis=0)[len(border) // 2]
    side = max(image.size)
    square = Image.new("RGB", (side, side), tuple(background.tolist()))
    square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
    return square.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


@torch.no_grad()
def embed(model, path):
    pixels = (np.asarray(portrait(path)) / 255 - MEAN) / DEVIATION
    tokens = model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state[0]
    return torch.cat([tokens[0], tokens[1:].mean(0)]).tolist()


if __name__ == "__main__":
    model = Dinov2Model.from_pretrained("facebook/dinov2-small", num_hidden_layers=N_BLOCKS)
    for path in sys.argv[1:]:
        print(*(f"{value:.4f}" for value in embed(model, path)))
