"""A plain NumPy twin of each kernel."""

import math

import numpy as np
from scipy import ndimage


def blur(planes, sigma):
    return ndimage.gaussian_filter(
        planes, sigma, mode="nearest", radius=math.ceil(3 * sigma), axes=(-2, -1)
    )


def sample(plane, x, y):
    return ndimage.map_coordinates(plane, [y, x], order=1, mode="nearest")


def warp(plane, flow):
    y, x = np.indices(plane.shape)
    return sample(plane, x + flow[0], y + flow[1])


def resize(planes, shape, step, gain=1):
    y, x = np.indices(shape)
    return gain * np.array([sample(plane, x * step, y * step) for plane in planes])


def flow_terms(fixed, moved):
    mean = np.pad((fixed + moved) / 2, 1, "edge")
    gx, gy = (mean[1:-1, 2:] - mean[1:-1, :-2]) / 2, (mean[2:, 1:-1] - mean[:-2, 1:-1]) / 2
    return np.array([gx * gx, gx * gy, gy * gy, gx * (fixed - moved), gy * (fixed - moved)])


def flow_update(flow, terms, damping):
    xx, xy, yy, ex, ey = terms.astype(float)
    matrices = np.moveaxis([[xx + damping, xy], [xy, yy + damping]], (0, 1), (2, 3))
    step = np.linalg.solve(matrices, np.dstack([ex, ey])[..., None])[..., 0]
    return flow + np.clip(np.moveaxis(step, 2, 0), -1, 1)


def register(moving, fixed):
    levels = [blur(np.array([moving, fixed]), 0.5)]
    while len(levels) < 4 and min(levels[-1].shape[1:]) >= 32:
        levels.append(blur(levels[-1], 0.8)[:, ::2, ::2])
    flow = np.zeros((2, 1, 1))
    for pair in reversed(levels):
        flow = resize(flow, pair.shape[1:], 0.5, 2)
        moving, fixed = pair - 0.7 * blur(pair, 3)
        for _ in range(6):
            terms = blur(flow_terms(fixed, warp(moving, flow)), 2)
            flow = blur(flow_update(flow, terms, 0.02**2), 1.5)
    return flow


def cost_step(cost, before, now, k_d, k_g, radius):
    cost, before = np.pad(cost, radius, "edge"), np.pad(before, radius, "edge")
    best = np.full(now.shape, np.inf)
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        there = slice(y, y + now.shape[0]), slice(x, x + now.shape[1])
        distance = ((y - radius) ** 2 + (x - radius) ** 2) / (2 * k_d**2)
        best = np.minimum(best, cost[there] + distance + (before[there] - now) ** 2 / (2 * k_g**2))
    return best
