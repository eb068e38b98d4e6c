"""The package as it installs, away from this checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ROOT, command, program, stored

pytestmark = pytest.mark.integration

PACKAGED = ("src", "flows", "tasks", "schemas", "templates", "pyproject.toml", "README.md", "LICENSE")


def files_in(folder):
    found = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


def run(*line):
    subprocess.run(line, check=True, capture_output=True, timeout=300)


def from_wheel(copy):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", copy)
    return next(Path("dist").glob("*.whl"))


def from_git(copy):
    git = [program("git"), "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *step)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("make", [from_wheel, from_git])
def test_an_installed_copy_is_whole_and_runs_the_demo(make, tmp_path):
    def skipped(folder, names):
        return (
            set(names) - set(PACKAGED)
            if Path(folder) == ROOT
            else {n for n in names if n.endswith(("__", "-info"))}
        )

    copy, site = shutil.copytree(ROOT, tmp_path / "copy", symlinks=True, ignore=skipped), tmp_path / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        make(copy),
    )
    assert files_in(site / "liftgate") == files_in(ROOT / "src/liftgate")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"liftgate", "bin"}

    done = command("demo", env=os.environ | {"PYTHONPATH": str(site), "PYTHONVERBOSE": "1"})
    assert done.returncode == 0
    assert str(site / "liftgate/flows") in done.stderr
    cases = {
        name: stored(f"liftgate-demo/{name}") for name in ("engine-health", "tumour-screen", "sensor-faults")
    }
    outcomes = [(result["verdict"], result["curve"]) for result in cases.values()]
    assert outcomes == [("fail", None), ("pass", "roc"), ("pass", "pr")]
    assert stored("liftgate-demo/payment-fraud")["monitor"]["alarms"][0]["slice"] == {"device": "web"}
    assert all(str(Path("liftgate-demo", name, "card.html")) in done.stdout for name in cases)
