"""The numbers that decide the accuracy of vessel segmentation, with their meaning and origin.

The values marked as fitted were searched one at a time, on real scans and generated ones.
tests/benchmarks/refit.py fits them again, and docs/vessel-experiments.md has its results.

A score is a contrast in standard deviations (SD) of the background. The peak contrast is that of
the brightest vessels in the scan. A pixel is the least spacing. A cell of level n is 2^n pixels
wide, and a block is a cell of level 2.

The prior's weights are not here, because the user can set them: see `VesselOptions.prior`.
"""

from dataclasses import dataclass
from math import inf

from interslice_kernels.orientation import DEFAULT_TENSOR, TensorParameters
from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.ridges import CoreRule, WallRule, WideWallRule

_CORE_RULE, _FILLED_WALL, _WIDE_WALL = CoreRule(), WallRule(), WideWallRule()
_WIDE_SPEED_WALL = WideWallRule(
    detail=0.3, peak=0.162, faint_score=6.5, noise=1.2, thin_score=5.2, thin_penalty=0.22, score=2.6
)
_LAMINAR_WALL = WallRule(blur=0.0, ridge=0.55, peak=0.23, slope=-0.37, noise=8.4)


@dataclass(frozen=True)
class PaddingParameters:
    """How padding is recognised, and told from the background of isolated vessels.

    The thickness of a shape is its number of voxels for each exposed face. Both presets use these.
    """

    max_layers: int = parameter(
        4,
        "How many values may be padding. A scanner's circle, a stripped skull and a border can "
        "differ.",
        unit="layers",
        origin=Origin.CHOSEN,
        off=0,
    )
    min_face_fraction: float = parameter(
        0.05,
        "How much of one face of the box a value must cover to be padding.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    dust_thickness: float = parameter(
        0.25,
        "What is thinner than this is noise, and not isolated vessels.",
        unit="voxels per face",
        origin=Origin.CHOSEN,
    )
    sponge_thickness: float = parameter(
        1.5,
        "Around something thinner, a common value is part of the noise, and not padding.",
        unit="voxels per face",
        origin=Origin.CHOSEN,
    )
    thin_thickness: float = parameter(
        2.5,
        "What is thinner than this, and sparse, may be vessels whatever its rim.",
        unit="voxels per face",
        origin=Origin.CHOSEN,
    )
    max_thickness: float = parameter(
        6.0,
        "What is thicker than this is tissue, and not isolated vessels.",
        unit="voxels per face",
        origin=Origin.CHOSEN,
    )
    sparse_fraction: float = parameter(
        0.15,
        "A shape is sparse if it fills less of its box than this.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    min_brightening: float = parameter(
        1.1,
        "In thin isolated vessels, the second layer is this much brighter than the rim.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    faint_rim: float = parameter(
        0.3,
        "Thick isolated vessels fade out: their rim is under this much of their interior.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    interior_quantile: float = parameter(
        0.75,
        "The quantile that stands for the brightness of that interior.",
        unit="quantile",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class RoiParameters:
    """Which voxels are searched, given a mask, a box or a range. Both presets use these."""

    context: int = parameter(
        24,
        "The margin around a box from which its background is learnt too.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    wide_context: float = parameter(
        40.0,
        "Under the default preset, it is at least this, so that a wide vessel stands out.",
        unit="mm",
        origin=Origin.CHOSEN,
    )
    max_context: int = parameter(
        128, "It is never more than this.", unit="voxels", origin=Origin.CHOSEN
    )
    tight_depth: int = parameter(
        8,
        "Under the default preset, a mask gets that margin too if little of it lies this deep.",
        unit="pixels",
        origin=Origin.CHOSEN,
    )
    tight_fraction: float = parameter(
        0.2, "Little means this much of it, or less.", unit="fraction", origin=Origin.CHOSEN
    )
    isolated_margin: int = parameter(
        4,
        "The margin of background that is kept around isolated vessels.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    peel_layers: int = parameter(
        3,
        "How many outer layers of a mask may be dropped for being bright.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    peel_tail: float = parameter(
        0.05,
        "A voxel is bright if it would be in this top fraction of the mask's interior.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    peel_fraction: float = parameter(
        0.25,
        "A layer is dropped if more than this fraction of it is bright.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    excess_margin: int = parameter(
        1,
        "What is past the range blurs into its neighbours, so this margin is left out with it.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    rim_width: int = parameter(
        2,
        "Beyond that margin, the voxels within this distance count as its rim.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    below_range: float = parameter(
        1 / 4,
        "Values further below the range than this are all treated alike.",
        unit="fraction of the range",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class SeedParameters:
    """How an intensity range is learnt from one voxel of a vessel. Both presets use these."""

    radius: float = parameter(
        30.0,
        "The radius of the surroundings with which the voxel is compared.",
        unit="mm",
        origin=Origin.CHOSEN,
    )
    min_radius: int = parameter(
        10, "The lower limit of that radius.", unit="voxels", origin=Origin.CHOSEN
    )
    max_radius: int = parameter(
        40, "The upper limit of that radius.", unit="voxels", origin=Origin.CHOSEN
    )
    sigma: float = parameter(
        0.6, "The blur that is applied first.", unit="voxels", origin=Origin.CHOSEN, off=0
    )
    level_quantile: float = parameter(
        0.75,
        "The vessel's level among the 27 voxels at the click, which is seldom on its axis.",
        unit="quantile",
        origin=Origin.CHOSEN,
    )
    distinct_score: float = parameter(
        3.0,
        "How much darker than the vessel a voxel must be to count as its surroundings.",
        unit="median differences of neighbours",
        origin=Origin.CHOSEN,
    )
    min_surroundings: float = parameter(
        0.2,
        "The voxel is refused if less than this of what is around it is so dark.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    below: float = parameter(
        0.5,
        "How far the range reaches below the vessel's level.",
        unit="fraction of the contrast",
        origin=Origin.CHOSEN,
    )
    above: float = parameter(
        1.5,
        "How far the range reaches above the vessel's level.",
        unit="fraction of the contrast",
        origin=Origin.CHOSEN,
    )
    min_above: float = parameter(
        6.0,
        "In heavy noise, the range reaches at least this far above that level.",
        unit="median differences of neighbours",
        origin=Origin.CHOSEN,
        off=0,
    )
    min_level: float = parameter(
        0.25,
        "Under the default preset, a vessel with less of this one's contrast is not like it.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    reach: int = parameter(
        64,
        "How far from a click a vessel that the search has missed is followed.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    max_fraction: float = parameter(
        0.02,
        "Only this much of what is there can be that vessel, or noise would link up.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    spill: float = parameter(
        2.5,
        "It has spilt into tissue if a tenth less contrast makes it this many times as large.",
        unit="ratio",
        origin=Origin.CHOSEN,
        off=inf,
    )
    lung_level: float = parameter(
        -400.0,
        "Surroundings with a median below this may be lung.",
        unit="HU",
        origin=Origin.CHOSEN,
    )
    max_lung_vessel: float = parameter(
        100.0,
        "They count as lung if the vessel is also darker than this.",
        unit="HU",
        origin=Origin.CHOSEN,
    )
    soft_tissue_level: float = parameter(
        50.0,
        "Outside the lung, darker surroundings in a CT count as this level.",
        unit="HU",
        origin=Origin.CHOSEN,
        off=-inf,
    )


@dataclass(frozen=True)
class ScaleParameters:
    """Which scales are searched, and the measures of contrast and length that all steps share."""

    coarsest_cells: int = parameter(
        12,
        "The region is at most this long on the coarsest level.",
        unit="cells",
        origin=Origin.CHOSEN,
    )
    peak_fraction: float = parameter(
        0.0004,
        "This many of the blocks exceed the peak contrast.",
        unit="fraction",
        origin=Origin.FITTED,
    )
    bright: float = parameter(
        0.7,
        "The brightest vessels are those above this.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
    )
    floor: float = parameter(
        0.007,
        "No spread counts as less than this, or haze on a quiet background would be vessel.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
        off=0,
    )
    example_noise: float = parameter(
        1.15,
        "On level 0, none counts as less than this either, where a click has measured the noise.",
        unit="median differences of neighbours",
        origin=Origin.FITTED,
        off=0,
    )
    thick_aspect: float = parameter(
        2.55,
        "Slices are thick from here on. For curvature, none counts as thicker.",
        unit="pixels",
        origin=Origin.FITTED,
    )
    peak_radius: int = parameter(
        3,
        "How far from a voxel the peak of its vessel is looked for.",
        unit="pixels",
        origin=Origin.FITTED,
    )
    dark_fraction: float = parameter(
        0.1,
        "If a vessel fills most of a small region, this much of that is still background.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    marker_blocks: int = parameter(
        40,
        "What fills fewer blocks than this may be a marker, and no vessel.",
        unit="count",
        origin=Origin.CHOSEN,
    )
    marker_fraction: float = parameter(
        0.005,
        "In a small region, it also fills less than this many of them.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    marker_ratio: float = parameter(
        2.0,
        "The peak contrast is at most this many times that of so many blocks.",
        unit="ratio",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class BackgroundParameters:
    """How the background is estimated, far from a voxel and near it."""

    far_fraction: float = parameter(
        0.5,
        "The span of the far background, over the region's length.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    far_span: float = parameter(
        100.0,
        "The limit of that span, which a limb fills and a vessel does not.",
        unit="mm",
        origin=Origin.CHOSEN,
    )
    far_limit: float = parameter(
        0.4,
        "What is brighter than this is left out of the far background.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
    )
    far_rounds: int = parameter(
        3, "How often the far background is estimated.", unit="count", origin=Origin.FITTED
    )
    far_score: float = parameter(
        4.5,
        "What stands out more than this is left out in the next round.",
        unit="SD",
        origin=Origin.FITTED,
    )
    roughness_sigma: float = parameter(
        2.2,
        "The window in which roughness is measured.",
        unit="ninths of the span",
        origin=Origin.FITTED,
    )


@dataclass(frozen=True)
class PlainParameters:
    """How a core is scored by its contrast alone, whatever its shape."""

    roughness: float = parameter(
        1.3,
        "One SD of that contrast, over the far background's roughness.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    floor: float = parameter(
        0.025,
        "The least that this can be.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
    )
    unit: float = parameter(
        0.044,
        "The most that it can be, where the brightest vessels are no tubes.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
        off=inf,
    )
    tube_score: float = parameter(
        3.5,
        "That limit rises once those vessels score this as tubes.",
        unit="SD",
        origin=Origin.FITTED,
    )
    max_score: float = parameter(
        4.5, "The highest score of such a core.", unit="SD", origin=Origin.FITTED, off=0
    )


@dataclass(frozen=True)
class CoreParameters:
    """How the cores of vessels are found on each level."""

    sigma: float = parameter(1.1, "The blur on each level.", unit="cells", origin=Origin.FITTED)
    reach: int = parameter(
        2,
        "How far each level spreads what its own cores and coarser ones vouch for.",
        unit="cells",
        origin=Origin.FITTED,
    )
    roughness: float = parameter(
        0.95,
        "The clutter above level 0, over the far background's roughness.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    texture: float = parameter(
        0.43,
        "The weight of the near background's texture in the clutter of level 0.",
        unit="weight",
        origin=Origin.FITTED,
        off=0,
    )
    grain: float = parameter(
        0.3, "The weight of its grain there.", unit="weight", origin=Origin.FITTED, off=0
    )
    fine_roughness: float = parameter(
        0.09,
        "The weight of the far background's roughness there.",
        unit="weight",
        origin=Origin.FITTED,
        off=0,
    )
    floor_growth: float = parameter(
        1.28,
        "The factor on the least clutter, from each level to the next.",
        unit="ratio",
        origin=Origin.FITTED,
        off=1,
    )
    vessel_score: float = parameter(
        2.6,
        "What scores more above level 0 is left out of the near background.",
        unit="SD",
        origin=Origin.FITTED,
        off=inf,
    )
    vessel_roughness: float = parameter(
        2.0,
        "It must also stand out by this many times the far background's roughness.",
        unit="ratio",
        origin=Origin.FITTED,
        off=0,
    )
    rule: CoreRule = _CORE_RULE
    plain: PlainParameters = PlainParameters()


@dataclass(frozen=True)
class ProfileParameters:
    """How laminar flow is told from contrast agent."""

    patches: int = parameter(
        64,
        "How many patches around the brightest vessels are measured.",
        unit="count",
        origin=Origin.CHOSEN,
    )
    patch_radius: int = parameter(8, "The size of each.", unit="voxels", origin=Origin.CHOSEN)
    bright: float = parameter(
        0.55,
        "The brightest vessels are above this, and no further above the peak.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
    )
    sigma: float = parameter(
        0.4,
        "The blur before a voxel is compared with its peak.",
        unit="pixels",
        origin=Origin.CHOSEN,
    )
    noisy_sigma: float = parameter(
        3.0,
        "This is added to that blur where the grain equals the peak contrast.",
        unit="pixels",
        origin=Origin.CHOSEN,
    )
    tail_weight: float = parameter(
        6.0,
        "The weight of the tail, beside that of the plateau.",
        unit="weight",
        origin=Origin.CHOSEN,
    )
    max_flatness: float = parameter(
        2.0,
        "In laminar flow, their signal is less than this many times that of the slope.",
        unit="ratio",
        origin=Origin.CHOSEN,
        off=0,
    )
    min_blocks: int = parameter(
        16,
        "Vessels in fewer blocks than this show too little, and count as filled.",
        unit="count",
        origin=Origin.CHOSEN,
    )
    max_density: float = parameter(
        0.25,
        "Vessels in more blocks than this run into each other, and count as filled.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    max_blur: float = parameter(
        1.1,
        "Its noise also differs less than this much more at two steps than at one.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class SmoothingParameters:
    """How the image is averaged along the vessels, with weights shaped like the prior's."""

    passes: int = parameter(
        2, "How many times the average is taken.", unit="count", origin=Origin.FITTED, off=0
    )
    neighbour_weight: float = parameter(
        1.35,
        "A neighbour's weight on the axis, over the voxel's own, before its distance counts.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    distance_sigma: float = parameter(
        1.3, "How quickly that weight falls with distance.", unit="voxels", origin=Origin.FITTED
    )


@dataclass(frozen=True)
class WallParameters:
    """Where the walls lie, for contrast agent and for laminar flow."""

    grain: float = parameter(
        0.35,
        "The weight of the background's grain, beside its texture, in the noise at a wall.",
        unit="weight",
        origin=Origin.FITTED,
    )
    across: float = parameter(
        0.3,
        "The least that the peak of a neighbouring thick slice counts.",
        unit="fraction",
        origin=Origin.FITTED,
        off=1,
    )
    dip: float = parameter(
        0.6,
        "A wall is lowered by this much of a dip below the background beside it.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    score_limit: float = parameter(
        1.25,
        "No score exceeds this many times the blurred contrast, over that noise.",
        unit="ratio",
        origin=Origin.FITTED,
        off=0,
    )
    wide_peak_radius: int = parameter(
        2,
        "How far the peak of a wide, faint vessel is looked for.",
        unit="cells of level 1",
        origin=Origin.FITTED,
    )
    speed_noise: float = parameter(
        4.6,
        "In a speed image, where faint flow adds little, this replaces the laminar `noise`.",
        unit="SD",
        origin=Origin.FITTED,
    )
    filled: WallRule = _FILLED_WALL
    laminar: WallRule = _LAMINAR_WALL
    wide: WideWallRule = _WIDE_WALL
    wide_speed: WideWallRule = _WIDE_SPEED_WALL


@dataclass(frozen=True)
class MixtureParameters:
    """How the mixture of intensities is fitted."""

    bins: int = parameter(
        1024, "The number of bins in the histogram.", unit="count", origin=Origin.CHOSEN
    )
    max_iterations: int = parameter(
        300, "The limit on the steps of EM.", unit="count", origin=Origin.CHOSEN
    )
    tolerance: float = parameter(
        1e-7,
        "EM ends once a step gains less than this.",
        unit="nats per voxel",
        origin=Origin.CHOSEN,
    )
    initial_vessels: float = parameter(
        0.05,
        "The vessels' first weight, beside a Gaussian alone.",
        unit="weight",
        origin=Origin.CHOSEN,
    )
    initial_vessels_with_maxwell: float = parameter(
        0.02, "The vessels' first weight, beside a Maxwell.", unit="weight", origin=Origin.CHOSEN
    )
    initial_gaussian: float = parameter(
        0.1, "The Gaussian's first weight, beside a Maxwell.", unit="weight", origin=Origin.CHOSEN
    )
    initial_gaussian_mean: float = parameter(
        2.0,
        "Its first mean, as a multiple of the histogram's mode.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    mode_window: int = parameter(
        17,
        "The width of the window that smooths the histogram to find its mode.",
        unit="bins",
        origin=Origin.CHOSEN,
    )
    min_vessels: float = parameter(
        1e-4, "The vessels' lowest weight.", unit="weight", origin=Origin.CHOSEN
    )
    min_gaussian: float = parameter(
        0.03,
        "Beside a Maxwell, a Gaussian that ends lighter than this has swallowed the vessels.",
        unit="weight",
        origin=Origin.CHOSEN,
    )
    min_maxwell_gain: float = parameter(
        0.003,
        "How much better a mixture with a Maxwell must fit to be chosen.",
        unit="nats per voxel",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class GrowthParameters:
    """How ICM grows the vessels, and how a flood is prevented.

    Only the default preset uses the first three.
    """

    min_score: float = parameter(
        2.2,
        "No voxel that scores less joins, whatever its neighbours.",
        unit="SD",
        origin=Origin.FITTED,
    )
    smoothing_cost: float = parameter(
        8.5,
        "This is added to every cost, since smoothed neighbours repeat each other's evidence.",
        unit="nats",
        origin=Origin.FITTED,
        off=0,
    )
    safe_prior: float = parameter(
        4.0,
        "The prior's total weight, over the greatest cost, up to which it does not flood.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    max_over_safe: float = parameter(
        4.0,
        "How far beyond the safe weight the prior may be raised.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    first_step: float = parameter(
        0.06, "How much the prior is raised in one stage.", unit="fraction", origin=Origin.CHOSEN
    )
    step_sizes: int = parameter(
        3,
        "How many sizes of step are used. After each flood, the step is halved.",
        unit="count",
        origin=Origin.CHOSEN,
    )
    flood_rate: float = parameter(
        2.7,
        "In a flood, the vessels grow at least this many times as fast as the prior.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    flood_score: float = parameter(
        0.25,
        "In a flood, the new voxels also have less than this of the vessels' mean score.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class SensitivityParameters:
    """How the sensitivity multiplies the scores. At its default, none of these has any effect."""

    max_gain: float = parameter(
        1.3, "The factor at a sensitivity of 1.", unit="ratio", origin=Origin.CHOSEN
    )
    max_strict_gain: float = parameter(
        0.6,
        "The factor at a sensitivity of 0 is no higher than this.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    strict_level: float = parameter(
        0.5,
        "At a sensitivity of 0, fainter vessels than this are left out.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class TreeParameters:
    """Which of the connected trees are kept, and when the whole result is refused.

    Only the default preset weighs a tree's mass.
    """

    min_voxels: int = parameter(
        10, "Smaller trees are dropped.", unit="voxels", origin=Origin.CHOSEN, off=0
    )
    mass_level: float = parameter(
        0.75,
        "A voxel's mass is by how much its score exceeds this.",
        unit="thresholds",
        origin=Origin.FITTED,
    )
    min_mass: float = parameter(
        35.0,
        "A tree with less mass is dropped, unless it is the best.",
        unit="thresholds",
        origin=Origin.FITTED,
        off=0,
    )
    bulk_weight: float = parameter(
        3.0,
        "This is taken off that mass for each voxel that is dim and lies deep in the tree.",
        unit="thresholds",
        origin=Origin.FITTED,
        off=0,
    )
    bulk_level: float = parameter(
        0.6,
        "A voxel counts less for that as its vessel gets brighter, and not at all from here on.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
    )
    max_cavity: int = parameter(
        8,
        "A cavity in a lumen is filled if it is no longer than this along a row.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    max_rim_fraction: float = parameter(
        0.5,
        "A tree is dropped if this much of it lies beside what is past the range, as marrow does.",
        unit="fraction",
        origin=Origin.CHOSEN,
        off=inf,
    )
    max_bone_fraction: float = parameter(
        0.02,
        "On a CT, a tree that was not clicked is dropped if this much of it lies beside bone.",
        unit="fraction",
        origin=Origin.CHOSEN,
        off=inf,
    )
    min_proof: float = parameter(
        0.0115,
        "There is no result unless one tree's scores exceed the threshold by this much in all.",
        unit="thresholds per root of the voxels searched",
        origin=Origin.CHOSEN,
        off=0,
    )
    max_roi_fraction: float = parameter(
        0.75,
        "There is no result if more of the region than this would be vessel.",
        unit="fraction",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class PublishedParameters:
    """What the published preset adds to the paper, so that it does not flood."""

    safe_prior: float = parameter(
        1.0,
        "The prior's total weight, over the greatest cost, up to which it does not flood.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    below_range: float = parameter(
        0.125,
        "As in `RoiParameters`, whose value this preset does not take.",
        unit="fraction of the range",
        origin=Origin.CHOSEN,
    )
    strict_start: float = parameter(
        0.4,
        "At a sensitivity of 0, only the voxels above this start a vessel.",
        unit="fraction of the peak score",
        origin=Origin.CHOSEN,
    )
    voxels_per_outlier: int = parameter(
        10000,
        "The peak score passes over one outlier in this many voxels.",
        unit="count",
        origin=Origin.CHOSEN,
    )
    min_outliers: int = parameter(
        20, "It passes over at least this many.", unit="count", origin=Origin.CHOSEN
    )
    min_largest: int = parameter(
        50,
        "There is no result unless one tree is this large, and stands out from the noise.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    min_proof: int = parameter(
        3,
        "To stand out, it needs this many scores that noise would not reach.",
        unit="count",
        origin=Origin.CHOSEN,
        off=0,
    )
    noise_margin: float = parameter(
        1.7,
        "How far correlated or skewed noise may exceed the highest score expected of white noise.",
        unit="SD",
        origin=Origin.CHOSEN,
    )
    max_roi_fraction: float = parameter(
        0.35,
        "As in `TreeParameters`, whose value this preset does not take.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    texture_ratio: float = parameter(
        1.5,
        "The background has texture if means of eight voxels vary this much more than in white "
        "noise.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class VesselParameters:
    """All the parameters of vessel segmentation, in the order in which they come into use."""

    padding: PaddingParameters = PaddingParameters()
    seed: SeedParameters = SeedParameters()
    roi: RoiParameters = RoiParameters()
    scales: ScaleParameters = ScaleParameters()
    background: BackgroundParameters = BackgroundParameters()
    cores: CoreParameters = CoreParameters()
    tensor: TensorParameters = DEFAULT_TENSOR
    smoothing: SmoothingParameters = SmoothingParameters()
    mixture: MixtureParameters = MixtureParameters()
    profile: ProfileParameters = ProfileParameters()
    walls: WallParameters = WallParameters()
    sensitivity: SensitivityParameters = SensitivityParameters()
    growth: GrowthParameters = GrowthParameters()
    trees: TreeParameters = TreeParameters()
    published: PublishedParameters = PublishedParameters()
