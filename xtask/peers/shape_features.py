"""The `shape` features of al-image, computed with scikit-image, SciPy and NumPy.

It follows the same definitions in the same column order, so it checks the values as well as the
speed. It leaves out only the shrinking of objects over 512 pixels long and the colour depths and
transparency that Pillow's grey conversion does not cover. Where SciPy has a faster way than
scikit-image (binary morphology, convex hulls), it takes that.
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from PIL import Image
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage import measure

MARGIN = 6
N_POINTS = 128
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
NEIGHBOURS = np.array([(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])


def shape_features(paths, n_jobs=-1):
    """A float32 matrix with a row for each image file, computed on `n_jobs` processes."""
    return np.array(Parallel(n_jobs)(delayed(measure_file)(path) for path in paths), np.float32)


def measure_file(path):
    image = Image.open(path)
    ink = segment(np.asarray(image.convert("L")))
    red, green, blue = np.asarray(image.convert("RGB"))[ink > 0].mean(0) / 255
    ink = np.pad(ink[ndimage.find_objects((ink > 0).view(np.uint8))[0]], MARGIN)
    mask = ink > 0
    shape, weighted = Moments(mask), Moments(ink / 255)
    return [
        *np.log([shape.mass, weighted.length, weighted.width, weighted.length / weighted.width]),
        *shape.log_hu(),
        *weighted.log_hu(),
        *axes(ink, weighted),
        *outline(mask, shape),
        *cores(ink, shape),
        *texture(ink, weighted),
        red - green,
        (red + green) / 2 - blue,
    ]


def segment(grey):
    def border(image):
        return np.sort(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]))

    offset = grey - np.median(border(grey))
    grey = (~grey if (offset * abs(offset)).sum() > 0 else grey).astype(int)
    edge = border(grey)
    background = edge[len(edge) // 2]
    gain = (255 << 16) // max(background, 1)
    ink = (np.maximum(background - grey, 0) * gain + (1 << 15)) >> 16
    deviation = np.sort(abs(edge - background))[len(edge) // 2 - 1]
    noise = 6 * ((deviation * gain + (1 << 15)) >> 16)
    ink[ink < min(max(noise, 20), ink.max() // 2)] = 0
    if not ink.any():
        ink[0, 0] = 1
    groups = measure.label(dilate(ink > 0, 5))
    masses = np.bincount(groups.ravel(), ink.ravel())
    return ink * (4 * masses >= masses.max())[groups]


def dilate(mask, side):
    return ndimage.maximum_filter(mask, side)


def erode(mask, side):
    return ndimage.minimum_filter(mask, side)


class Moments:
    """Places are x + iy."""

    def __init__(self, weights):
        weights = weights.astype(float)
        row, column = measure.centroid(weights)
        self.central = measure.moments_central(weights, (row, column))
        self.mass, self.centre = self.central[0, 0], complex(column, row)
        m = self.central.T / self.mass
        spread, self.stretch = m[2, 0] + m[0, 2], complex(m[2, 0] - m[0, 2], 2 * m[1, 1])
        self.skew = np.hypot(m[3, 0] + m[1, 2], m[2, 1] + m[0, 3])
        self.radius = np.sqrt(spread + 1 / 6)
        self.length = np.sqrt((spread + abs(self.stretch)) / 2 + 1 / 12)
        self.width = np.sqrt((spread - abs(self.stretch)) / 2 + 1 / 12)
        self.elongation = self.stretch / self.radius**2

    def log_hu(self):
        hu = measure.moments_hu(measure.moments_normalized(self.central))
        return np.log(hu[:4] + [1e-2, 1e-3, 1e-4, 1e-5])


def axes(ink, weighted):
    y, x = ink.nonzero()
    z = (x + 1j * y - weighted.centre) * np.exp(-0.5j * np.angle(weighted.stretch))
    u = np.vander(z.real / weighted.length, 5, increasing=True)
    v = np.vander(z.imag / weighted.width, 5, increasing=True)
    m = (u.T * ink[y, x]) @ v / ink.sum()
    return [
        *np.sqrt(np.abs([m[3, 0], m[0, 3], m[2, 1], m[1, 2], m[3, 1], m[1, 3]])),
        *np.arcsinh([10 * m[3, 0] * m[1, 2], 10 * m[0, 3] * m[2, 1]]),
        *np.log1p([m[4, 0], m[0, 4], m[2, 2]]),
    ]


def hull(mask):
    """Its area and perimeter."""
    rows = mask.any(1).nonzero()[0]
    ends = np.r_[mask[rows].argmax(1), mask.shape[1] - 1 - mask[rows, ::-1].argmax(1)]
    found = ConvexHull((np.c_[np.tile(rows, 2), ends][:, None] + CORNERS).reshape(-1, 2))
    return found.volume, found.area


def outline(mask, shape):
    out, area = [], shape.mass
    for side in 3, 5, 7:
        out.append(1 - dilate(erode(mask, side), side).sum() / area)
        out.append(np.log(erode(dilate(mask, side), side).sum() / area - 1 + 0.02))
    parts = measure.label(mask)
    areas = np.bincount(parts.ravel())[1:]
    holes = (measure.label(~mask, connectivity=1) > 1).sum()
    out += [*np.log([holes / area + 0.01, len(areas), 1 - areas.max() / area + 0.02])]

    paths = measure.find_contours(parts == areas.argmax() + 1, 0.5, fully_connected="high")
    path = paths[0][:-1, 1] + 1j * paths[0][:-1, 0]
    path = np.roll(path, -np.lexsort((path.real, path.imag))[0])  # start at the top left
    path = np.append(path, path[0])
    walked = np.r_[0, abs(np.diff(path)).cumsum()]
    length = walked[-1]
    points = np.interp(np.arange(N_POINTS) * length / N_POINTS, walked, path)
    hull_area, hull_length = hull(mask)
    out += [
        area / hull_area,
        *np.log([hull_length**2 / hull_area - 4 * np.pi + 0.5, hull_length / shape.radius]),
        1 - erode(mask, 3).sum() / area,
        *np.log([length, length / hull_length]),
        *np.sqrt(abs(np.fft.fft(points)[[1, -1, 2, -2, 3, -3]]) / N_POINTS / length),
    ]
    for span in 3, 8:
        chords = np.roll(points, -span) - points
        turns = np.roll(chords, -span) * chords.conj()
        bends, concave = 1 - np.cos(np.angle(turns)), turns.imag < -1e-9
        out += [bends[~concave].sum() / N_POINTS, bends[concave].sum() / N_POINTS]
    return out


def cores(ink, shape):
    for percent in 30, 80:
        mask = ink >= max(ink.max() * percent // 100, 1)
        core = Moments(mask)
        yield np.sqrt(core.mass / shape.mass)
        yield core.mass / hull(mask)[0]
        yield np.sqrt(abs(core.centre - shape.centre) / shape.radius)
        yield (core.elongation * np.conj(shape.elongation)).real
        yield np.sqrt(core.skew / core.radius**3)
        n_parts = measure.label(mask, return_num=True)[1]
        yield from np.log([n_parts, core.length, core.width, core.length / core.width])


def texture(ink, weighted):
    y, x = ink.nonzero()
    here, around = ink[y, x], ink[y + NEIGHBOURS[:, :1], x + NEIGHBOURS[:, 1:]]
    nw, n, ne, e, se, s, sw, w = around
    gradient = (ne + 2 * e + se - nw - 2 * w - sw + 1j * (sw + 2 * s + se - nw - 2 * n - ne)) / 8
    slope, offset = abs(gradient), x + 1j * y - weighted.centre
    laplacian = n + e + s + w - 4 * here
    ridges = np.hypot(e + w - n - s, (nw + se - ne - sw) / 2)
    inner = around[1::2].all(0)
    bits = around >= here
    kinds = np.where((bits != np.roll(bits, 1, 0)).sum(0) <= 2, bits.sum(0), 9)
    levels = np.sort(here) / 255
    deviation = np.sqrt(levels.var() + 1e-4)
    total, energy, two_fold = slope.sum(), (slope**2).sum(), (gradient**2).sum()
    return [
        levels.mean(),
        deviation,
        np.arcsinh(((levels - levels.mean()) ** 3).mean() / deviation**3),
        *levels[(np.array([10, 50, 90, 100]) * len(levels) - 1) // 100],
        total / len(here) / 255,
        np.log(total / here.sum() + 0.01),
        np.sqrt(energy * len(here)) / (total + 1),
        ((gradient * offset.conj()).real ** 2 / (abs(offset) ** 2 + 1e-6)).sum() / (energy + 1),
        abs(two_fold) / (energy + 1),
        abs((gradient**4 / (slope**2 + 1e-9)).sum()) / (energy + 1),
        (two_fold * np.conj(weighted.elongation)).real / (energy + 1),
        np.log(abs(laplacian).sum() / (total + 1) + 0.1),
        np.log(ridges.sum() / (abs(laplacian).sum() + 1) + 0.1),
        np.log(np.maximum(laplacian + ridges, 0).sum() / (total + 1) + 0.1),
        slope[inner].sum() / (inner.sum() + 1) / 255,
        abs(laplacian[inner]).sum() / (inner.sum() + 1) / 255,
        *np.sqrt(np.bincount(kinds, minlength=10) / len(here)),
    ]


if __name__ == "__main__":
    np.savetxt(sys.stdout, shape_features(sys.argv[1:], n_jobs=1), "%.7g")
