"""Other people's programs, as readers and judges of what we write."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk


def dicom_errors(path):
    """Return what dciodvfy calls errors, without the values that it quotes."""
    done = subprocess.run(["dciodvfy", path], capture_output=True, errors="replace", text=True)
    lines = (done.stdout + done.stderr).splitlines()
    assert any(re.fullmatch(r"\w+", line) for line in lines), f"dciodvfy knew no such file: {lines}"
    return {re.sub(r" = <.*?>", "", line) for line in lines if "Error" in line}


def plastimatch_masks(rtstruct, series):
    """Return each structure of an RTSTRUCT by name, as an image on the grid of a DICOM folder."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = "--input", rtstruct, "--referenced-ct", series, "--output-prefix", folder
        subprocess.run(["plastimatch", "convert", *arguments], capture_output=True, check=True)
        return {path.stem: sitk.ReadImage(path) for path in Path(folder).iterdir()}


def read_series(folder):
    """Read a DICOM folder with SimpleITK."""
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder))


def lps_points(image, inside=None):
    """Return where SimpleITK says that the voxels of `inside`, or else the non-zero ones, are."""
    inside = sitk.GetArrayFromImage(image) if inside is None else inside
    directions = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.argwhere(inside)[:, ::-1] @ directions.T + image.GetOrigin()
