"""The way out of each class of error, on the command line."""

from interslice import errors

ADVICE: errors.Advice = {
    errors.AmbiguousVolumeError: "Choose one with --pick N.",
    errors.AmbiguousLabelsError: "Save the one that you need by itself, with 'interslice convert'.",
    errors.ImageRequiredError: "Give the image with --image.",
    errors.VesselHintRequiredError: "Say what to look for, with --like, --range or --mask.",
    errors.FormatRequiredError: "Add --format rtstruct or --format seg.",
    errors.TooIntricateError: "Write a file for each with --split, or write .seg.nrrd.",
    errors.OverlapError: (
        "Write .seg.nrrd, or a file for each with --split, or say which label wins with "
        "--order smallest or with labels such as --order 3,1."
    ),
}
