import subprocess
import sys

EVERY_KERNEL = """
import numpy as np
from interslice_kernels import filters, orientation, prior, ridges
from interslice_kernels.costs import DOWN, Sweep, Transition, advance
from interslice_kernels.flow import PairRegistration
from interslice_kernels.paths import PathStep
from interslice_kernels.probe import opencl_devices
from interslice_kernels.runtime import Runtime

(device,) = (each for each in opencl_devices() if "Oclgrind" in each.name)
runtime = Runtime(device)
images = np.random.default_rng(0).random((2, 33, 35), np.float32)
flows = runtime.download(PairRegistration(runtime)(runtime.upload(images))).reshape(2, 2, 33, 35)
far = runtime.upload(list(40 * flows))
for radius in (1, 3):
    sweep = Sweep(runtime, DOWN, 2, (33, 35)).start(far, 0)
    advance(runtime, [sweep], runtime.upload(images), far, Transition(1, 1, radius))
step = PathStep(runtime, Transition(1, 1, 2), images[0], images, 40 * flows, spread=1)
step.arrive(60 * images[:, :5] - 10)

volume = runtime.upload(images[0, :15, :7].reshape(3, 5, 7))
orientation.quadrature_tensor(runtime, volume)
frames = orientation.frames_of(runtime, orientation.gradient_tensor(runtime, volume))
smooth = prior.smooth_along(runtime, volume, frames, prior.Prior(), 5, 1)
ridges.ridge_cores(runtime, volume, smooth, volume, smooth)
ridges.wall_margin(runtime, volume, filters.dilate(runtime, smooth, 2), ridges.Wall(1, 1, 1))
pairs = runtime.download(frames).reshape(2, -1).T
icm = prior.Icm(runtime, (3, 5, 7), np.arange(105), pairs, prior.Prior())
icm.start(3 * images.ravel()[:105] - 0.5, 1)
assert len(icm.sweep()) and len(icm.sweep())
print(runtime.lanes, "lane")
"""


def test_no_bad_access_or_race_on_a_simulated_gpu():
    command = ["oclgrind", "--data-races", sys.executable, "-c", EVERY_KERNEL]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("1 lane\n", "")
