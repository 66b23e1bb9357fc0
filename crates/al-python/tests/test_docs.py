"""The examples of the manual, the READMEs and the docstrings."""

import doctest
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import al_learn


@pytest.mark.parametrize("page", ["docs/python.md", "README.md", "crates/al-python/README.md"])
def test_a_pages_examples_run_in_their_order(checkout, page):
    shutil.copytree(checkout / "datasets/flowcam-demo", "datasets/flowcam-demo")
    examples = re.findall(
        r"^```python\n(.*?)^```", (checkout / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    assert examples or page == "README.md"
    Path("examples.py").write_text("\n".join(examples), "utf-8")
    runpy.run_path("examples.py")


@pytest.mark.parametrize("name", al_learn.__all__)
def test_a_docstrings_examples_give_what_they_say(name):
    public = getattr(al_learn, name)
    assert public.__doc__
    for test in doctest.DocTestFinder().find(public):
        assert doctest.DocTestRunner().run(test).failed == 0


def test_the_command_has_als_statuses_and_does_not_wait_for_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "al_learn"]
    version = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True)
    assert version.stdout == f"al {al_learn.__version__}\n" and "sklearn" not in version.stderr
    for arguments, status in [(["train"], 2), (["train", "missing.csv", "-o", "model.json"], 1)]:
        assert subprocess.run([*command, *arguments], capture_output=True, check=False).returncode == status
