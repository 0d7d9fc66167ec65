"""The kernels' GPU form, on the device that oclgrind simulates."""

import subprocess
import sys
from pathlib import Path


def test_no_bad_access_or_race_on_a_simulated_gpu():
    script = Path(__file__).with_name("every_kernel.py")
    command = ["oclgrind", "--data-races", sys.executable, script]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("1 lane, missed:\n", "")
