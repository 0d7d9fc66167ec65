"""Generated angiograms, each with the mask of its true vessels."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from interslice import Volume

PEAK = 255


class Angiogram(NamedTuple):
    """A scan and its vessels. `aneurysm` is the part of them that is slow flow, if any is."""

    volume: Volume
    truth: np.ndarray
    aneurysm: np.ndarray | None = None


def jaccard(result, truth):
    """Return the Jaccard index of a mask or a volume of labels, against a mask."""
    mask = np.asarray(result) > 0
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)


def torus_offsets(side=64, ring=20):
    """Return each voxel's offset (x, y, z) from the nearest point of the torus's centre line."""
    z, y, x = np.indices((side,) * 3) - side // 2
    beyond = 1 - ring / np.maximum(np.hypot(x, y), 1e-9)
    return np.stack([np.where(np.hypot(x, y) > 0, x * beyond, -ring), y * beyond, z])


def torus(radius=10, snr=5, seed=0):
    """Make Wong and Chung's phantom: a parabolic profile under white Gaussian noise."""
    profile = np.maximum(1 - (torus_offsets() ** 2).sum(axis=0) / radius**2, 0)
    noise = np.random.default_rng(seed).normal(0, PEAK / snr, profile.shape)
    return Angiogram(Volume((PEAK * profile + noise).astype(np.float32)), profile > 0)


def _grow_branches(rng, start, heading, radius, length, generations):
    """Yield the start, the end and the radius of a branch, and of all that fork from it."""
    end = start + length * heading
    yield start, end, radius
    if generations:
        aside = np.cross(heading, rng.normal(size=3))
        aside *= rng.uniform(0.45, 0.65) / np.linalg.norm(aside)
        for turned in heading + aside, heading - aside:
            turned /= np.linalg.norm(turned)
            yield from _grow_branches(
                rng, end, turned, 0.72 * radius, 0.72 * length, generations - 1
            )


def _make_tubes(shape, seed, trunk):
    """Yield each branch of a tree along x: its box, its radius and (distance / radius)² there."""
    points = np.stack(np.indices(shape, np.float32), axis=-1)
    root, heading = np.array([shape[0] / 2, shape[1] / 2, -2]), np.array([0, 0, 1.0])
    rng = np.random.default_rng(seed)
    for start, end, radius in _grow_branches(rng, root, heading, trunk, 0.36 * shape[2], 4):
        low = np.clip(np.minimum(start, end) - radius - 1, 0, shape).astype(int)
        box = tuple(map(slice, low, np.maximum(np.maximum(start, end) + radius + 2, 0).astype(int)))
        along, offsets = end - start, points[box] - start
        offsets -= np.clip(offsets @ along / (along @ along), 0, 1)[..., None] * along
        yield box, radius, (offsets**2).sum(axis=-1) / radius**2


def laminar_tree(snr=10, seed=0, shape=(64, 96, 96), noise_gain=1):
    """Make a phase-contrast speed image. Flow in the trunk's aneurysm is a quarter as fast."""
    trunk, sac, speed = 4.5, 7.5, np.zeros(shape)
    for box, radius, squared in _make_tubes(shape, seed, trunk):
        speed[box] = np.maximum(speed[box], PEAK * (radius / trunk) ** 0.5 * (1 - squared))
    centre = np.reshape([shape[0] / 2, shape[1] / 2 + trunk + sac - 1, shape[2] / 6], (3, 1, 1, 1))
    slow = PEAK / 4 * (1 - ((np.indices(shape) - centre) ** 2).sum(axis=0) / sac**2)
    velocity = np.random.default_rng(seed).normal(0, PEAK / snr, (3, *shape)) * noise_gain
    velocity[0] += np.maximum(speed, slow)
    image = np.linalg.norm(velocity, axis=0).round().astype(np.int16)
    return Angiogram(Volume(image), (speed > 0) | (slow > 0), (slow > 0) & (speed <= 0))


def filled_tree(snr=15, seed=0, shape=(64, 96, 96), trunk=7, blur=0.7):
    """Make contrast-filled vessels on a background of 0, flat and blurred with their noise."""
    truth = np.zeros(shape, bool)
    for box, _, squared in _make_tubes(shape, seed, trunk):
        truth[box] |= squared < 1
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    image = PEAK * (ndimage.gaussian_filter(1.0 * truth, blur) + noise / noise.std() / snr)
    return Angiogram(Volume(image.astype(np.float32)), truth)


def head(seed=0, shape=(72, 96, 96)):
    """Make a time-of-flight image of shaded tissue in air. Its scalp outshines thin vessels."""
    z, y, x = (
        index / (count / 2) - 1 for index, count in zip(np.indices(shape), shape, strict=True)
    )
    depth = (0.95 - np.sqrt(x**2 + y**2 + (0.6 * z) ** 2)) * shape[2] / 2
    tissue = np.select([depth > 6, depth > 3, depth > 0], [60 + 12 * y, 15, 105], 0)
    flow = np.zeros(shape)
    for box, radius, squared in _make_tubes(shape, seed, 3.5):
        flow[box] = np.maximum(flow[box], PEAK * (radius / 3.5) ** 0.7 * (1 - squared))
    flow *= depth > 8
    real, imaginary = np.random.default_rng(seed).normal(0, 7, (2, *shape))
    image = np.hypot(ndimage.gaussian_filter(tissue, 0.6) + flow + real, imaginary)
    return Angiogram(Volume(image.round().astype(np.int16)), flow > 0)


def ct_with_bone(seed=0, shape=(40, 96, 96)):
    """Make a CT of a body in air. Two vessels of 300 HU run beside a bone with marrow as bright.

    Returns the scan and the mask of each vessel. The first is centred on x = 30, y = 40.
    """
    _, y, x = np.indices(shape)
    first, second = np.hypot(x - 30, y - 40) < 4, np.hypot(x - 62, y - 34) < 3
    bone, body = np.hypot(x - 48, y - 66), np.hypot(x - 48, y - 48)
    parts = [first | second, bone < 5, bone < 9, body < 38, body < 42]
    hounsfield = ndimage.gaussian_filter(np.select(parts, [300.0, 280, 1200, 40, -100], -1000), 0.6)
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0, 45, shape), 0.6)
    return Volume((hounsfield + noise).round().astype(np.int16)), first, second
