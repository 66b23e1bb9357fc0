"""Images as features."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._auto import AutoClassifier
from ._frames import extractor_of, warn_of
from ._parameters import flag, n_threads, word


def image_features(
    images: str | os.PathLike[str] | Iterable[Any],
    features: str | pd.DataFrame | AutoClassifier = "full",
    *,
    kind: Literal["objects", "photos"] | None = None,
    skip_broken: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measures images as ``al features`` does, and gives a row for each. They are cached by content.

    Parameters
    ----------
    images : path, or list of images
        A folder, an EcoTaxa export or an instrument's raw files, whose ids become the index. Or a list
        of paths, Pillow images or arrays, whose positions do. An array has the shape (height, width) or
        (height, width, 3 or 4), and holds whole numbers of 8 bits, 16 if it is grey, or floats from 0 to 1.
    features : {"full", "fine", "shape", "sipper"}, DataFrame or AutoClassifier, default="full"
        The first two download a network of 88 MB once. An earlier result, or a model that was trained
        on images or on such a result, gets them measured as its own were.
    kind : {"objects", "photos"} or None, default=None
        Whether the images show one object on an even background; usually found from their borders.
    skip_broken : bool, default=False
        Whether to leave out files that cannot be read, with a warning, and not fail.
    n_jobs : int or None, default=None
        Threads to use. ``None`` is all cores, or a worker's share of them.

    Examples
    --------
    >>> square = np.pad(np.zeros((20, 20), np.uint8), 10, constant_values=255)
    >>> image_features([square, square.T], "shape").shape
    (2, 97)
    """
    wanted = {
        "extractor": None if isinstance(features, str) else _extractor_of(features),
        "set": features if isinstance(features, str) else "",
        "kind": None if kind is None else word("kind", kind),
    }
    if wanted["extractor"] and kind:
        raise ValueError("kind is given, but a table or a model has its own")
    arguments = (wanted, flag("skip_broken", skip_broken), n_threads(n_jobs))
    if isinstance(images, (str, os.PathLike)):
        os.stat(images)  # Raises the usual FileNotFoundError.
        ids, names, values, extractor, notes = _native.measure_folder(images, *arguments)
        index = pd.Index(ids, name="id")
    else:
        with TemporaryDirectory() as folder:
            files = image_files(images, Path(folder))
            ids, names, values, extractor, notes = _native.measure_files(files, *arguments)
        index = pd.Index([int(position) for position in ids])
        index = images.index[index] if isinstance(images, pd.Series) else index
    warn_of(note for note in notes if skip_broken and note.startswith("left out"))
    table = pd.DataFrame(values, index, names, copy=False)
    table.attrs["extractor"] = extractor
    return table


def _extractor_of(earlier: Any) -> str:
    if isinstance(earlier, AutoClassifier):
        check_is_fitted(earlier)
    elif not isinstance(earlier, pd.DataFrame):
        raise TypeError(f"features is {earlier!r}, but it must be a name, an earlier result or a model")
    extractor = earlier._extractor if isinstance(earlier, AutoClassifier) else extractor_of(earlier)
    if extractor is None:
        raise ValueError("features is a table or a model that does not come from images")
    return extractor


def image_files(images: Iterable[Any], folder: Path) -> list[Path]:
    """A file for each of `images`. Those that are in memory are written to `folder`, named by content."""
    files = []
    for position, image in enumerate(images):
        if isinstance(image, (str, os.PathLike)):
            files.append(Path(image).absolute())
            continue
        png = io.BytesIO()
        _as_pillow(image, position).save(png, "PNG", compress_level=1)
        files.append(folder / f"{hashlib.sha256(png.getvalue()).hexdigest()[:32]}.png")
        files[-1].write_bytes(png.getvalue())
    return files


def _as_pillow(image: Any, position: int) -> Image.Image:
    if isinstance(image, Image.Image) and image.mode not in ("I", "F"):
        return image if image.mode in ("1", "L", "LA", "P", "RGBA", "I;16") else image.convert("RGB")
    pixels = np.asarray(image)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if pixels.dtype.kind not in "biuf":
        raise TypeError(
            f"image {position} is {type(image).__name__}, but it must be a path, an array or an image"
        )
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(
            f"image {position} has the shape {pixels.shape}, but it must be (height, width) or "
            "(height, width, 3 or 4)"
        )
    if pixels.dtype == np.uint16 and pixels.ndim == 2:
        return Image.fromarray(pixels)
    white = 1 if pixels.dtype.kind in "bf" else 255
    if not 0 <= pixels.min() <= pixels.max() <= white:
        raise ValueError(
            f"image {position} has values from {pixels.min()} to {pixels.max()}, but as {pixels.dtype} "
            f"they must be from 0 to {white}"
        )
    return Image.fromarray(np.rint(pixels * (255 / white)).astype(np.uint8))
