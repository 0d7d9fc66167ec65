import subprocess
import sys

EVERY_KERNEL = """
import numpy as np
from interslice_kernels.costs import CostSweeps, Transition
from interslice_kernels.flow import PairRegistration
from interslice_kernels.paths import PathStep
from interslice_kernels.probe import opencl_devices
from interslice_kernels.runtime import Runtime

(device,) = (each for each in opencl_devices() if "Oclgrind" in each.name)
runtime = Runtime(device)
images = np.random.default_rng(0).random((2, 33, 35), np.float32)
flows = PairRegistration(runtime, 33, 35)(images)
for radius in (1, 3):
    sweeps = CostSweeps(runtime, Transition(1, 1, radius), flows, images, images)
    sweeps.advance(images, 40 * flows)
step = PathStep(runtime, Transition(1, 1, 2), images[0], images, 40 * flows, spread=1)
step.arrive(60 * images[:, :5] - 10)
print(runtime.lanes, "lane")
"""


def test_no_bad_access_or_race_on_a_simulated_gpu():
    command = ["oclgrind", "--data-races", sys.executable, "-c", EVERY_KERNEL]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("1 lane\n", "")
