"""Generated angiograms with the faults of real ones: partial volume, blur, shading and clutter.

Lengths are in millimetres, and points are (z, y, x) from the corner of the scan. A seed changes
the geometry and the noise. A voxel is truly vessel if at least half of it is filled.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from interslice import Volume


class Phantom(NamedTuple):
    """A scan and its vessels, as in `angiograms.Angiogram`, with what else is known of them.

    `depth` is the distance inside the true wall, and `radius` that of the nearest vessel. Both hold
    within two voxels of a vessel. `clutter` is what is bright and no vessel, such as fat or bone.
    `mask` is where to search, and `click` is a voxel (i, j, k) in the lumen.
    """

    volume: Volume
    truth: np.ndarray
    depth: np.ndarray
    radius: np.ndarray
    aneurysm: np.ndarray | None = None
    clutter: np.ndarray | None = None
    mask: np.ndarray | None = None
    click: tuple[int, int, int] | None = None
    organ: np.ndarray | None = None


class _Tubes(NamedTuple):
    """Tubes on a grid. `flow` is the mean of a parabolic profile whose peak is 1."""

    fill: np.ndarray
    flow: np.ndarray
    depth: np.ndarray
    radius: np.ndarray


def _unit(vector):
    return vector / np.linalg.norm(vector)


class _Scene:
    """A grid, and the tubes that have been laid in it."""

    def __init__(self, seed, shape, spacing):
        self.rng = np.random.default_rng(seed)
        self.shape, self.spacing = tuple(shape), np.array(spacing, float)
        self.size = self.spacing * shape
        self.centres = np.ix_(
            *((np.arange(n, dtype="f4") + 0.5) * s for n, s in zip(shape, spacing, strict=True))
        )
        self._links = []

    def lay(self, points, radii):
        """Add a tube with round ends, as straight links between the points."""
        nodes = np.column_stack([points, np.broadcast_to(radii, len(points))])
        for n, (start, end) in enumerate(pairwise(nodes)):
            self._links.append([*start, *end, -9 * (n > 0), 1 + 9 * (n < len(nodes) - 2)])

    def wander(self, start, heading, length, steps=6, inside=None):
        """Return the points of a curve. It turns back where `inside` says that it would leave."""
        points, bend = [np.array(start, float)], self.rng.normal(size=3)
        heading = _unit(np.array(heading, float))
        for _ in range(steps):
            bend = 0.7 * bend + 0.7 * self.rng.normal(size=3)
            heading = _unit(heading + 0.1 * bend)
            if inside and not inside(points[-1] + 2 * heading * length / steps):
                heading = _unit(heading + 0.9 * _unit(self.size / 2 - points[-1]))
            points.append(points[-1] + heading * length / steps)
        return np.array(points)

    def grow(self, start, heading, radius, length, finest, inside=None):
        """Lay a tapering branch and its forks, by Murray's law. Returns the branch's points."""
        points = self.wander(start, heading, length, inside=inside)
        self.lay(points, radius * np.linspace(1, 0.88, len(points)))
        heading = _unit(points[-1] - points[-2])
        aside, share = _unit(np.cross(heading, self.rng.normal(size=3))), self.rng.uniform(0.2, 0.5)
        for part, side in (share, aside), (1 - share, -aside):
            if (child := 0.88 * radius * part ** (1 / 3)) >= finest:
                turned = heading + 1.3 * (1 - part) * side
                self.grow(points[-1], turned, child, 0.8 * length, finest, inside)
        return points

    def draw_tubes(self):
        """Return the tubes on the grid. Each voxel samples the link that it lies deepest in."""
        links = np.array(self._links, "f4")
        depth, owner = np.full(self.shape, -np.inf, "f4"), np.zeros(self.shape, int)
        for n, link in enumerate(links):
            ends, reach = link[:8].reshape(2, 4)[:, :3], max(link[3], link[7]) + 2 * self.spacing
            low = np.maximum((ends.min(axis=0) - reach) / self.spacing, 0).astype(int)
            high = np.maximum((ends.max(axis=0) + reach) / self.spacing + 1, 0).astype(int)
            box = tuple(map(slice, low, high))
            points = np.ix_(*(c.ravel()[part] for c, part in zip(self.centres, box, strict=True)))
            distance, radius = _measure_from_link(points, (*link[:8], 0, 1))
            deeper = radius - distance > depth[box]
            depth[box][deeper], owner[box][deeper] = (radius - distance)[deeper], n
        near = np.nonzero(depth > -np.linalg.norm(self.spacing) / 2)
        nearest = np.ascontiguousarray(links[owner[near]].T)
        points = [c.ravel()[index] for c, index in zip(self.centres, near, strict=True)]
        # Each sample is a small cell with a soft edge, so that a few give an even fill.
        counts = np.round(3 * self.spacing / self.spacing.min()).astype(int)
        cell, sums = float(self.spacing.min()) / 3, np.zeros((2, len(near[0])), "f4")
        for place in product(*map(range, counts)):
            shift = (((np.array(place) + 0.5) / counts - 0.5) * self.spacing).tolist()
            moved = [point + step for point, step in zip(points, shift, strict=True)]
            distance, radius = _measure_from_link(moved, nearest)
            sums[0] += np.clip((radius - distance) / cell + 0.5, 0, 1)
            sums[1] += np.maximum(1 - (distance / radius) ** 2, 0)
        fill, flow = np.zeros((2, *self.shape), "f4")
        fill[near], flow[near] = sums / counts.prod()
        return _Tubes(fill, flow, depth, (links[:, 3] + links[:, 7])[owner] / 2)

    def draw_ellipsoid(self, centre, radii):
        """Return the share of each voxel that an ellipsoid fills. A radius may be infinite."""
        scaled = [
            (c - float(m)) / float(r) for c, m, r in zip(self.centres, centre, radii, strict=True)
        ]
        level = np.sqrt(sum(s**2 for s in scaled)) + 1e-6
        steps = (self.spacing / radii).tolist()
        per_voxel = np.sqrt(sum((s * step) ** 2 for s, step in zip(scaled, steps, strict=True)))
        return np.clip((1 - level) * level / (per_voxel + 1e-12) + 0.5, 0, 1)

    def make_noise(self, grain=0.0):
        """Return Gaussian noise of unit spread, correlated over `grain` voxels."""
        noise = ndimage.gaussian_filter(self.rng.standard_normal(self.shape, "f4"), grain)
        return noise / noise.std()

    def make_texture(self, grain):
        """Return a smooth random field of unit spread, with blobs about `grain` across."""
        field = self.rng.standard_normal(np.ceil(self.size / grain).astype(int) + 2, "f4")
        for axis, count in enumerate(self.shape):
            knots = np.arange(len(field))
            weights = np.exp(-((self.centres[axis].reshape(count, 1) / grain + 0.5 - knots) ** 2))
            field = np.tensordot(field, weights.astype("f4"), (0, 1))
        return field / field.std()

    def add_rician_noise(self, image, spread):
        return np.hypot(image + spread * self.make_noise(), spread * self.make_noise())

    def find_voxel(self, point):
        return tuple((point / self.spacing).astype(int)[::-1].tolist())

    def finish(self, image, tubes, dtype=np.int16, **known):
        voxels = (image if dtype is np.float32 else image.round()).astype(dtype)
        volume = Volume(voxels, spacing=tuple(self.spacing[::-1]))
        return Phantom(volume, tubes.fill >= 0.5, tubes.depth, tubes.radius, **known)


def _measure_from_link(points, link):
    """Return the distance of points (z, y, x) from a link's axis, and its radius there."""
    axis = [link[4 + n] - link[n] for n in range(3)]
    offsets = [points[n] - link[n] for n in range(3)]
    along = sum(o * a for o, a in zip(offsets, axis, strict=True)) / sum(a * a for a in axis)
    along = np.clip(along, link[8], link[9])
    distance = np.sqrt(sum((o - along * a) ** 2 for o, a in zip(offsets, axis, strict=True)))
    return distance, link[3] + np.clip(along, 0, 1) * (link[7] - link[3])


def _blur(image, spread=(0.4, 0.6, 0.6)):
    """Apply the scanner's point spread, which is given in voxels."""
    return ndimage.gaussian_filter(image, spread, mode="nearest")


def _paint(*layers):
    """Return the image of (fill, intensity) layers, each of which covers those before it."""
    image = np.float32(0)
    for fill, intensity in layers:
        image = image + fill * (intensity - image)
    return image


def winding_tube(
    seed=0, radius=3.0, thickness=1.0, laminar=False, fade=0.0, stenosis=0.0, gap=0.0, snr=15.0
):
    """Make one tube that winds along x, through pixels of 1 mm and slices of `thickness`.

    It is 200 above a background of 50, and has lost the share `fade` of that at its far end. At
    the middle of x, it loses the share `stenosis` of its diameter, or is missing for `gap` mm.
    """
    side = 44 + 4 * radius
    scene = _Scene(seed, (round(side / thickness), round(side), 112), (thickness, 1, 1))
    x = np.arange(-4.0, 117, 1 if stenosis else 2)
    phases, periods = scene.rng.uniform(0, 2 * np.pi, 2), scene.rng.uniform(80, 120, 2)
    z, y = side / 2 + scene.rng.uniform(5, 9, 2)[:, None] * np.sin(
        phases[:, None] + 2 * np.pi * x / periods[:, None]
    )
    radii = radius * (1 - stenosis * np.exp(-(((x - 56) / (2 + 1.5 * radius)) ** 2)))
    points, end = np.column_stack([z, y, x]), gap / 2 + radius
    for part in (x <= 56 - end, x >= 56 + end) if gap else (slice(None),):
        scene.lay(points[part], radii[part])
    tubes = scene.draw_tubes()
    signal = (tubes.flow if laminar else tubes.fill) * (1 - fade * scene.centres[2] / 112)
    image = 50 + 200 * (_blur(signal) + scene.make_noise(0.5) / snr)
    return scene.finish(image, tubes, np.float32, click=scene.find_voxel(points[len(x) // 5]))


def contrast_aorta(seed=0):
    """Make a coronal contrast MRA on thick slices, whose aorta is a quarter of its width."""
    scene = _Scene(seed, (36, 176, 112), (2.4, 1, 1))
    rng, (z, _, x) = scene.rng, scene.size / 2
    y = np.linspace(-10, 125, 16)
    sway = np.sin(y[:, None] / rng.uniform(30, 50, 2) + rng.uniform(0, 6, 2))
    aorta = np.column_stack([z + 5 * sway[:, 0], y, x + 7 * sway[:, 1]])
    scene.lay(aorta, np.linspace(14.5, 10, len(y)))
    for side in -1, 1:
        scene.grow(aorta[-1], (0, 1, 0.55 * side), 6.5, 40, 3.5)
        for level, radius in (3, 1.0), (6, 3.2), (9, 0.7), (12, 1.7):
            heading = (rng.uniform(-0.5, 0.5), rng.uniform(-0.2, 0.5), side)
            scene.grow(aorta[level + rng.integers(2)], heading, radius, 30, 0.5)
    tubes = scene.draw_tubes()
    body = scene.draw_ellipsoid(scene.size / 2, (46, np.inf, 58))
    tissue = 60 * np.exp(0.25 * scene.make_texture(12) + 0.15 * scene.make_texture(3))
    coil = 0.65 + 0.8 * np.exp(-scene.centres[0] / 35)
    coil = coil * (1 - 0.4 * (scene.centres[1] / 88 - rng.uniform(0.8, 1.2)) ** 2)
    image = _blur(_paint((body, tissue), (tubes.fill, 420 + 15 * scene.make_texture(10))))
    return scene.finish(
        scene.add_rician_noise(image * coil, 11), tubes, click=scene.find_voxel(aorta[7])
    )


def time_of_flight_head(seed=0):
    """Make a small head. Its scalp and a lump of fat, the `clutter`, outshine its thin arteries."""
    scene = _Scene(seed, (56, 136, 120), (0.8, 0.6, 0.6))
    rng, middle = scene.rng, scene.size / 2
    radii = np.array([60, 39, 34]) * rng.uniform(0.96, 1, 3)

    def is_in_brain(point):
        return np.linalg.norm((point - middle) / (radii - 13)) < 1

    for side in -1, 1:
        start = np.add(middle, (-middle[0] - 1, rng.uniform(-3, 5), 9 * side))
        trunk = scene.grow(start, (1, 0, 0.1 * side), 2.0, 17, 0.3, is_in_brain)
    centre = trunk[3] + 4.2 * _unit(np.array([0, rng.uniform(-1, 1), -1]))
    sac = scene.draw_ellipsoid(centre, rng.uniform(3.2, 3.8, 3))
    tubes = scene.draw_tubes()
    skin, scalp, skull, fluid, brain = (
        scene.draw_ellipsoid(middle, radii - inset) for inset in (0, 0.8, 3, 6, 7)
    )
    lump = scene.draw_ellipsoid(
        np.add(middle, (rng.uniform(-12, 0), 7 - radii[1], rng.uniform(-5, 5))), (5, 3.2, 6)
    )
    folds, mottle = scene.make_texture(3), scene.make_texture(1.5)
    tissue = 100 + 7 * scene.make_texture(8) + 4 * mottle - 50 * np.clip(2 * folds - 2, 0, 1)
    # Blood is saturated as it slows in thin arteries, and as it goes up the slab.
    blood = 100 + 380 * np.minimum(tubes.radius / 2, 1) ** 0.6 * (1 - scene.centres[0] / 180)
    image = _paint(
        *[(skin, 70), (scalp, 235 + 25 * folds), (skull, 15), (fluid, 40), (brain, tissue)],
        *[(lump, 250 + 25 * mottle), (sac, 250 + 15 * folds)],
    )
    image += (0.6 * tubes.fill + 0.4 * tubes.flow) * (blood - image)
    aneurysm = (sac >= 0.5) & (tubes.fill < 0.5)
    return scene.finish(
        scene.add_rician_noise(_blur(image, 0.5), 9),
        tubes._replace(fill=np.maximum(tubes.fill, sac)),
        aneurysm=aneurysm,
        clutter=(scalp - skull >= 0.5) | (lump >= 0.5),
        click=scene.find_voxel(trunk[2]),
    )


def capillary_bed(seed=0):
    """Make a two-photon stack of dense capillaries, with voxels of 1 x 1 x 4 micrometres."""
    scene = _Scene(seed, (24, 128, 128), (0.004, 0.001, 0.001))
    rng = scene.rng
    ends = list(rng.uniform(0, scene.size, (40, 3)))
    scene.lay(scene.wander(scene.size * (0.2, 0.3, 0), (0, 0.3, 1), 0.15, 12), 0.007)
    for _ in range(150):
        start = ends.pop(rng.integers(len(ends)))
        points = scene.wander(start, rng.normal(size=3), rng.uniform(0.05, 0.09), 7)
        scene.lay(points, rng.uniform(0.0022, 0.0036) * np.linspace(1.1, 0.9, len(points)))
        ends += [points[4] % scene.size, points[-1] % scene.size]
    tubes = scene.draw_tubes()
    dye = tubes.fill * np.exp(0.2 * scene.make_texture(0.015))
    photons = 3 + 40 * _blur(dye, (0.5, 0.7, 0.7)) + 8 * _blur(dye, (2, 8, 8))
    return scene.finish(8 * rng.poisson(photons * np.exp(-scene.centres[0] / 0.09)), tubes)


def portal_liver(seed=0):
    """Make a CT of a liver, the `mask`, whose veins stand 2.5 times its noise above it."""
    scene = _Scene(seed, (56, 120, 136), (1.6, 0.8, 0.8))
    middle, radii = scene.size / 2, scene.size * scene.rng.uniform(0.43, 0.48, 3)

    def is_in_liver(point):
        return np.linalg.norm((point - middle) / radii) < 0.85

    trunk = scene.grow(middle - (8, 0, 0.9 * radii[2]), (0.2, 0, 1), 5.5, 30, 0.8, is_in_liver)
    tubes, liver = scene.draw_tubes(), scene.draw_ellipsoid(middle, radii)
    image = _paint((1, -80), (liver, 105 + 3 * scene.make_texture(15)), (tubes.fill, 150))
    return scene.finish(
        _blur(image) + 18 * scene.make_noise((0.3, 0.8, 0.8)),
        tubes._replace(fill=tubes.fill * (liver >= 1)),
        mask=liver >= 1,
        click=scene.find_voxel(trunk[3]),
    )


def quiet_speed_image(seed=0):
    """Make a phase-contrast speed image with hardly any noise, and haze at 1% of its vessels."""
    scene = _Scene(seed, (64, 96, 96), (1, 0.8, 0.8))
    for x, radius in (0.35, 3.2), (0.68, 2.2):
        trunk = scene.grow(scene.size * (0, 0.5, x), (1, 0, 0), radius, 24, 0.7)
    tubes = scene.draw_tubes()
    speed = _blur(1000 * tubes.flow * np.sqrt(tubes.radius / 3.2), 0.5)
    neck = scene.draw_ellipsoid(scene.size / 2, (np.inf, 27, 31))
    haze = 10 * neck * np.clip(0.6 + 0.5 * scene.make_texture(5), 0, None)
    velocity = [0.4 * scene.make_noise() + flow for flow in (speed + haze, 0, 0)]
    return scene.finish(np.linalg.norm(velocity, axis=0), tubes, click=scene.find_voxel(trunk[2]))


def ct_angiogram(seed=0):
    """Make a CT in HU, whose aorta touches the spine and feeds a kidney, the `organ`.

    The `clutter` is the bone, with its marrow, and a calcified plaque in the aorta's wall.
    """
    scene = _Scene(seed, (56, 120, 144), (1.5, 1, 1))
    rng, middle = scene.rng, scene.size / 2
    spine = np.add(middle, (0, 21, rng.uniform(-3, 3)))
    z, touch = np.linspace(-6, 90, 17), rng.uniform(30, 54)
    radii = np.linspace(9.5, 8, len(z))
    y = spine[1] - 14 - radii + 0.4 - ((z - touch) / 22) ** 2
    aorta = np.column_stack([z, y, spine[2] + 5 * np.sin((z - touch) / 35)])
    scene.lay(aorta, radii)

    def is_in_belly(point):
        return np.linalg.norm((point - middle)[1:] / (36, 48)) < 1 and point[1] < middle[1] + 2

    kidney = np.add(middle, (rng.uniform(-8, 8), 10, 39))
    along = np.linspace(0, 1, 8)[:, None]
    renal = aorta[8] + along * (kidney - (0, 0, 7) - aorta[8]) - np.sin(np.pi * along) * (0, 6, 0)
    scene.lay(renal, np.linspace(2.8, 2, len(renal)))
    scene.grow(aorta[4], (0.5, -1, -0.4), 3.2, 26, 0.7, is_in_belly)
    scene.grow(aorta[11], (0, -0.3, -1), 2.2, 24, 0.7, is_in_belly)
    tubes = scene.draw_tubes()
    body, muscle, belly = (
        scene.draw_ellipsoid(middle, (np.inf, 55 - inset, 68 - inset)) for inset in (0, 6, 12)
    )
    from_disc = np.abs((scene.centres[0] - touch) % 30 - 15)
    column, core = (scene.draw_ellipsoid(spine, (np.inf, r, r + 4)) for r in (14, 12.2))
    bone, marrow = (
        part * np.clip((from_disc - edge) / 1.5 + 0.5, 0, 1)
        for part, edge in ((column, 2.5), (core, 4))
    )
    organ, medulla = (scene.draw_ellipsoid(kidney, np.array([24, 14, 12]) - r) for r in (0, 5))
    plaque = scene.draw_ellipsoid(aorta[13] + (0, -6.2, 6.2), (4, 2.2, 2.2))
    grain = scene.make_texture(2.5)
    bowel = belly * np.clip(3 * scene.make_texture(8) - 1, 0, 1)
    image = _paint(
        *[(1, -1000), (body, -100), (muscle, 50), (belly, -90 + 8 * grain), (bowel, 45)],
        *[(organ, 210 + 12 * grain), (medulla, 120 + 20 * grain), (column, 80)],
        *[(tubes.fill, 340), (bone, 900), (marrow, 220 + 45 * grain), (plaque, 1000)],
    )
    volume = _blur(image) + 16 * scene.make_noise((0.3, 0.7, 0.7))
    hard = np.maximum(bone, plaque)
    return scene.finish(
        volume,
        tubes._replace(fill=tubes.fill * (1 - hard)),
        clutter=hard >= 0.5,
        organ=(organ >= 0.5) & (tubes.fill < 0.5),
        click=scene.find_voxel(aorta[6]),
    )
