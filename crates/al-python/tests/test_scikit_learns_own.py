"""The tests of scikit-learn's `svm` module, from its installed package."""

import os
import re
import subprocess
import sys
from pathlib import Path


def test_they_pass_but_for_the_known_differences():
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    options = ["-q", "-p", "as_scikit_learns_svc", "-p", "no:cacheprovider", "--pyargs", "sklearn.svm.tests"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.findall(r"(\d+) passed", run.stdout)[-1]) > 80
