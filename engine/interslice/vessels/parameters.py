"""The numbers that decide the accuracy of vessel segmentation, with their meaning and origin.

The values marked as fitted were tuned by trial, with no systematic search, on generated angiograms,
one real aorta and one scan with real vessels laid over real tissue. tests/benchmarks/refit.py fits
them again, and docs/vessel-experiments.md has its results.

A score is a contrast in standard deviations (SD) of the noise. The peak contrast is that of the
brightest vessels in the scan. A block is 4 x 4 x 4 voxels.

The prior's weights are not here, because the user can set them: see `VesselOptions.prior`.
"""

from dataclasses import dataclass
from math import inf

from interslice_kernels.orientation import DEFAULT_TENSOR, TensorParameters
from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.ridges import DEFAULT_RIDGE, RidgeParameters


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
        1 / 8,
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
class PeakParameters:
    """How the level of the brightest vessels is measured. Both presets use the first two."""

    voxels_per_outlier: int = parameter(
        10_000,
        "The brightest one in this many voxels is passed over as an outlier.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    min_outliers: int = parameter(
        20, "At least this many are passed over.", unit="voxels", origin=Origin.CHOSEN
    )
    vessel_score: float = parameter(
        7.0,
        "The voxels above this score give a second estimate, which a marker cannot sway.",
        unit="SD",
        origin=Origin.CHOSEN,
    )
    vessel_quantile: float = parameter(
        0.85,
        "That estimate starts from this quantile of their contrast.",
        unit="quantile",
        origin=Origin.CHOSEN,
    )
    peak_over_quantile: float = parameter(
        1.5, "It is this many times the quantile.", unit="ratio", origin=Origin.CHOSEN
    )
    marker_ratio: float = parameter(
        2.5,
        "A peak that exceeds the estimate by this factor is a clip or a marker, and is ignored.",
        unit="ratio",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class BackgroundParameters:
    """How the local background, its noise and the brightest tissue are measured.

    The published preset uses only the level of the tissue.
    """

    local_radius: int = parameter(
        5,
        "The radius of the medians that give the local background and noise.",
        unit="blocks",
        origin=Origin.FITTED,
    )
    edge_radius: int = parameter(
        1,
        "Both then take their highest value within this radius, so that an edge does not stand "
        "out.",
        unit="blocks",
        origin=Origin.FITTED,
        off=0,
    )
    vessel_margin: int = parameter(
        1,
        "The margin around bright vessels that is left out of those medians.",
        unit="blocks",
        origin=Origin.FITTED,
        off=0,
    )
    min_noise: float = parameter(
        1 / 300,
        "The lowest noise that is assumed, which keeps scores finite in a noiseless scan.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
    )
    tissue_radius: float = parameter(
        45.0,
        "The radius of the medians that find the widespread tissues.",
        unit="mm",
        origin=Origin.CHOSEN,
    )
    min_tissue_radius: int = parameter(
        5, "The lower limit of that radius.", unit="pairs of blocks", origin=Origin.CHOSEN
    )
    max_tissue_radius: int = parameter(
        15, "The upper limit of that radius.", unit="pairs of blocks", origin=Origin.CHOSEN
    )
    tissue_tail: float = parameter(
        0.05,
        "The darkest and the brightest tissue are this far from the ends of those medians.",
        unit="fraction",
        origin=Origin.CHOSEN,
    )
    sure_contrast: float = parameter(
        0.33,
        "What exceeds the brightest tissue by this much is vessel, whatever its shape.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
    )
    shading: float = parameter(
        0.6,
        "It must also exceed that tissue by this much, which shading could explain.",
        unit="fraction of the tissues' span",
        origin=Origin.FITTED,
        off=0,
    )
    noise_quartiles: float = parameter(
        6.0,
        "It must also exceed that tissue by this much, which noise could explain.",
        unit="lower quartiles of the blocks",
        origin=Origin.FITTED,
        off=0,
    )


@dataclass(frozen=True)
class SmoothingParameters:
    """How the contrast is averaged along the vessels, with weights shaped like the prior's."""

    passes: int = parameter(
        2, "How many times the average is taken.", unit="count", origin=Origin.FITTED, off=0
    )
    own_weight: float = parameter(
        5.0, "The weight of the voxel itself.", unit="weight", origin=Origin.FITTED
    )
    neighbour_weight: float = parameter(
        5.0,
        "The weight of a neighbour on the axis, before its distance counts. It only sets the "
        "scale.",
        unit="weight",
        origin=Origin.CHOSEN,
    )
    distance_sigma: float = parameter(
        1.0, "How quickly that weight falls with distance.", unit="voxels", origin=Origin.PUBLISHED
    )
    angle_sigma: float = parameter(
        0.2,
        "How quickly it falls with the angle to the axis.",
        unit="1 − cosine",
        origin=Origin.PUBLISHED,
    )


@dataclass(frozen=True)
class CandidateParameters:
    """Which voxels may become vessel: those near a core, the middle of a tube or a blob."""

    core_score: float = parameter(
        3.7, "The score that a core must reach.", unit="SD", origin=Origin.FITTED
    )
    ridge_sigma: float = parameter(
        1.3,
        "The blur under which a core's curvature is measured.",
        unit="voxels",
        origin=Origin.FITTED,
    )
    ridge_radius: int = parameter(
        3, "Where that blur is cut off.", unit="voxels", origin=Origin.CHOSEN
    )
    core_distance: int = parameter(
        2, "How far from a core a vessel may lie.", unit="voxels", origin=Origin.FITTED
    )
    mask_rim: int = parameter(
        3,
        "So near the edge of a mask, which often takes in some wall, brightness alone makes no "
        "core.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    border: int = parameter(
        2,
        "So near the edge of the scan, where filters fold a sheet into a ridge, shape makes no "
        "core.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=0,
    )
    thin_slab: int = parameter(
        12,
        "Along an axis that is no longer than this, there is no such border.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    min_score: float = parameter(
        1.2, "The score that a candidate must reach.", unit="SD", origin=Origin.FITTED, off=-inf
    )
    min_margin: float = parameter(
        0.6,
        "How far outside its wall a candidate may lie. It sets the wall at the highest "
        "sensitivity.",
        unit="wall margin",
        origin=Origin.CHOSEN,
    )


@dataclass(frozen=True)
class WallRule:
    """Where a vessel ends, which is at the highest of three levels of contrast."""

    min_contrast: float = parameter(
        0.012,
        "The level that holds everywhere.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
    )
    peak_fraction: float = parameter(
        0.0,
        "The level as a fraction of the highest contrast nearby.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    slope_distance: float = parameter(
        0.45,
        "The level as the contrast that the local slope loses over this distance.",
        unit="voxels, or pairs for slow flow",
        origin=Origin.FITTED,
        off=0,
    )


@dataclass(frozen=True)
class WallParameters:
    """The rules for the walls. A scan gets a blend of a laminar rule and a flat one.

    `cut_flat` is for a range that starts above the background, and so has cut off each wall's foot.
    The `slow` rules apply to slow flow, and `slow_speeds` to that in a speed image, whose noise
    hides the flow near the wall.
    """

    laminar: WallRule = WallRule()
    flat: WallRule = WallRule(min_contrast=0.07, peak_fraction=0.45, slope_distance=1.0)
    cut_flat: WallRule = WallRule(min_contrast=0.12, peak_fraction=0.3, slope_distance=0.7)
    slow_laminar: WallRule = WallRule(min_contrast=0.001, peak_fraction=0.15, slope_distance=1.1)
    slow_speeds: WallRule = WallRule(min_contrast=0.001, peak_fraction=0.115, slope_distance=0.5)
    slow_flat: WallRule = WallRule(min_contrast=0.1, peak_fraction=0.6, slope_distance=1.5)
    peak_radius: int = parameter(
        2,
        "The radius within which the highest contrast nearby is taken.",
        unit="voxels",
        origin=Origin.FITTED,
    )
    cut_level: float = parameter(
        0.02,
        "A range has cut off the walls' feet if the background lies below this.",
        unit="fraction of the values' span",
        origin=Origin.CHOSEN,
        off=0,
    )


@dataclass(frozen=True)
class ProfileParameters:
    """How flat vessels are told from laminar ones: by a plateau, or by the scanner's blur."""

    peak_radius: int = parameter(
        4,
        "The radius within which a voxel's own peak is taken.",
        unit="voxels",
        origin=Origin.CHOSEN,
    )
    min_peak: float = parameter(
        0.7,
        "Only vessels with a higher peak than this are judged.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
    )
    max_peak: float = parameter(
        2.0,
        "What has a higher peak than this is no vessel.",
        unit="fraction of the peak contrast",
        origin=Origin.CHOSEN,
        off=inf,
    )
    body_height: float = parameter(
        0.4,
        "A voxel above this belongs to the body of its vessel.",
        unit="fraction of its own peak",
        origin=Origin.CHOSEN,
    )
    plateau_height: float = parameter(
        0.75,
        "A voxel above this belongs to the plateau.",
        unit="fraction of its own peak",
        origin=Origin.CHOSEN,
    )
    laminar_plateau: float = parameter(
        0.4,
        "A plateau up to this size is that of laminar flow.",
        unit="fraction of the body",
        origin=Origin.FITTED,
    )
    flat_plateau: float = parameter(
        0.55,
        "A plateau from this size on is wholly flat.",
        unit="fraction of the body",
        origin=Origin.FITTED,
    )
    saturated_voxels: int = parameter(
        100,
        "With more voxels than this at its highest value, a scan is clipped and its plateau is "
        "ignored.",
        unit="voxels",
        origin=Origin.CHOSEN,
        off=inf,
    )
    laminar_blur: float = parameter(
        1.15,
        "Voxels two steps apart may differ this much more than neighbours, with no sign of blur.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    flat_blur: float = parameter(
        1.4,
        "From this ratio on, the noise is so blurred that the vessels count as wholly flat.",
        unit="ratio",
        origin=Origin.FITTED,
    )
    difference_cap: float = parameter(
        0.75,
        "Those differences are capped at this quantile, so that edges do not sway them.",
        unit="quantile",
        origin=Origin.CHOSEN,
        off=1,
    )


@dataclass(frozen=True)
class SlowFlowParameters:
    """How wide and faint flow is found, at half the resolution."""

    bright_score: float = parameter(
        14.0,
        "Vessels above this score are blanked first, or their blur would drown faint neighbours.",
        unit="SD",
        origin=Origin.FITTED,
        off=inf,
    )
    bright_contrast: float = parameter(
        1 / 3,
        "To be blanked, they must also exceed this contrast.",
        unit="fraction of the peak contrast",
        origin=Origin.FITTED,
        off=0,
    )
    blank_margin: int = parameter(
        2, "The margin that is blanked with them.", unit="voxels", origin=Origin.FITTED, off=0
    )
    sigma: float = parameter(
        1.15,
        "The blur under which slow flow is sought.",
        unit="pairs of voxels",
        origin=Origin.FITTED,
    )
    blur_radius: int = parameter(
        4, "Where that blur is cut off.", unit="pairs of voxels", origin=Origin.CHOSEN
    )
    peak_radius: int = parameter(
        3,
        "The radius within which the peak nearby is taken.",
        unit="pairs of voxels",
        origin=Origin.FITTED,
    )
    min_peak_score: float = parameter(
        8.0, "The score that this peak must reach.", unit="SD", origin=Origin.FITTED
    )
    min_peak_kept: float = parameter(
        0.55,
        "A structure is wide if it keeps this much of the peak that it has under half the blur.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    noise_in_peak: float = parameter(
        3.0,
        "What noise adds to the peak under half the blur.",
        unit="SD",
        origin=Origin.FITTED,
        off=0,
    )
    min_score: float = parameter(
        2.5,
        "The score that a voxel of slow flow must reach.",
        unit="SD",
        origin=Origin.FITTED,
        off=0,
    )
    core_distance: int = parameter(
        3,
        "How far slow flow may lie from a core, which is curved like a tube or a blob.",
        unit="pairs of voxels",
        origin=Origin.FITTED,
    )
    majority: float = parameter(
        0.4,
        "How much of its neighbourhood must agree that a voxel is slow flow. Infinity finds none.",
        unit="fraction",
        origin=Origin.FITTED,
        off=inf,
    )


@dataclass(frozen=True)
class MixtureParameters:
    """How the mixture of intensities is fitted. Only the default preset uses the last two."""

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
    vessel_score: float = parameter(
        3.7,
        "The vessels weigh at least as much as the voxels whose smoothed score exceeds this.",
        unit="SD",
        origin=Origin.FITTED,
        off=inf,
    )
    max_vessels: float = parameter(
        0.5, "The limit on that weight.", unit="weight", origin=Origin.CHOSEN
    )


@dataclass(frozen=True)
class GrowthParameters:
    """How ICM grows the vessels, and how a flood is prevented.

    Only the default preset uses the first two.
    """

    smoothing_cost: float = parameter(
        3.0,
        "This is added to every cost, since smoothed neighbours repeat each other's evidence.",
        unit="nats",
        origin=Origin.FITTED,
        off=0,
    )
    safe_prior: float = parameter(
        1.8,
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
    strict_start: float = parameter(
        0.4,
        "At a sensitivity of 0, only the voxels above this start a vessel.",
        unit="fraction of the peak score",
        origin=Origin.CHOSEN,
    )
    max_strict_gain: float = parameter(
        0.6,
        "The factor at a sensitivity of 0 is no higher than this.",
        unit="ratio",
        origin=Origin.CHOSEN,
    )
    doubt_step: float = parameter(
        0.1,
        "The doubt compares the results at this much less and this much more sensitivity.",
        unit="sensitivity",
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
    min_mass: float = parameter(
        30.0,
        "A tree is dropped if its scores add up to less than this.",
        unit="voxels at the threshold",
        origin=Origin.FITTED,
        off=0,
    )
    max_voxel_mass: float = parameter(
        2.0,
        "No voxel counts for more than this in that sum, so that a bright speck is no tree.",
        unit="voxels at the threshold",
        origin=Origin.FITTED,
        off=inf,
    )
    max_rim_fraction: float = parameter(
        0.5,
        "A tree is dropped if this much of it lies beside what is past the range, as marrow does.",
        unit="fraction",
        origin=Origin.CHOSEN,
        off=inf,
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
    peak: PeakParameters = PeakParameters()
    background: BackgroundParameters = BackgroundParameters()
    tensor: TensorParameters = DEFAULT_TENSOR
    smoothing: SmoothingParameters = SmoothingParameters()
    mixture: MixtureParameters = MixtureParameters()
    profile: ProfileParameters = ProfileParameters()
    walls: WallParameters = WallParameters()
    slow_flow: SlowFlowParameters = SlowFlowParameters()
    ridge: RidgeParameters = DEFAULT_RIDGE
    candidates: CandidateParameters = CandidateParameters()
    sensitivity: SensitivityParameters = SensitivityParameters()
    growth: GrowthParameters = GrowthParameters()
    trees: TreeParameters = TreeParameters()
    published: PublishedParameters = PublishedParameters()
