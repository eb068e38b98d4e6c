"""The manual against the product: its tables, its examples and its links."""

import re
import shlex
import shutil
import subprocess
import sys

import mlflow
import numpy as np
import pytest
from generated import generated_files
from manual import PAGES, examples, text
from samples import ROOT, everything, faults, write, write_csv
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from skops import io as skops

from liftgate.analyses import ANALYSES
from liftgate.cli.demo import payment_fraud
from liftgate.config.loading import load_settings
from liftgate.schemas.result import Report
from liftgate.sources.header import USUAL_NAMES
from liftgate.text import slug


def test_what_is_generated_follows_the_declarations():
    stale = [
        name for name, content in generated_files().items() if (ROOT / name).read_text("utf-8") != content
    ]
    assert stale == [], "run python tests/generated.py"
    assert all(
        "<!-- generated -->\n\n" in text(page) for page in ("configuration.md", "statistics.md", "exports.md")
    )


def test_the_manual_has_every_usual_name_and_every_key_of_a_result():
    assert all(
        ", ".join(f"`{name}`" for name in names) in text("inputs.md") for names in USUAL_NAMES.values()
    )
    assert [key for key in Report.model_fields if f"`{key}`" not in text("results.md")] == []


@pytest.mark.parametrize("code", examples("toml"))
def test_configuration_examples_are_valid(code):
    assert load_settings(write(code, "example.toml"), {}).model_fields_set


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with every file that the manual names, and an MLflow store."""
    folder, (features, labels) = tmp_path_factory.mktemp("manual"), faults()
    model, rows = LogisticRegression().fit(*faults(seed=1)), everything(prevalence=0.4)
    rows = rows.assign(
        customer=rows.index, tier=rows["shift"], **dict.fromkeys(("new", "live", "live_score"), rows["score"])
    )
    for name in ("predictions", "p", "new", "live", "scores", "outcomes", "scored/part"):
        (path := folder / f"files/{name}.csv").parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(path, index=False)
    rows.assign(split="test", model="svm").to_csv(folder / "files/stacked.csv", index=False)
    np.save(folder / "files/probs.npy", np.column_stack([1 - rows["score"], rows["score"]]))
    np.save(folder / "files/labels.npy", rows["label"])
    features.assign(label=labels).to_csv(folder / "files/labelled.csv", index=False)
    skops.dump(model, folder / "files/model.skops")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/store.db")
        patch.chdir(folder)
        mlflow.sklearn.save_model(model, folder / "model", pip_requirements=[])
        client = mlflow.MlflowClient()
        client.create_registered_model("churn")
        client.create_model_version("churn", str(folder / "model"))
        client.set_registered_model_alias("churn", "challenger", 1)
        yield folder / "files"


GIVEN = """
import numpy, pandas, skops.io
table = pandas.read_csv("predictions.csv").rename(columns={"label": "y_true", "score": "y_score"})
y_true, y_score, model = table.y_true, table.y_score, skops.io.load("model.skops")
X_train = X_test = pandas.read_csv("labelled.csv")
y_train = y_test = X_test.pop("label")
patients = numpy.arange(len(y_test)) // 3
"""


@pytest.mark.integration
@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(made, code):
    shutil.copytree(made, ".", dirs_exist_ok=True)
    calls = "".join(f"{name}()\n" for name in re.findall(r"def (test_\w+)", code))
    done = subprocess.run(
        [sys.executable, "-c", GIVEN + code + calls], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("code", [one for one in examples("sh") if one.values[0].startswith("liftgate ")])
def test_commands_reach_a_verdict(cli, made, one_prefect, code):
    shutil.copytree(made, ".", dirs_exist_ok=True)
    for line in code.splitlines():
        outcome = cli(*shlex.split(line, comments=True)[1:], stdin=b"\n" * 5)
        assert outcome.code == 0, (line, outcome.out, outcome.err)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r'(?:\]\(|src=")([^)"#:{]+)(?:#([\w-]+))?[)"]', text(name)):
        path = PAGES[name].parent / target
        assert path.exists()
        headings = re.findall("^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in map(slug, headings), (target, anchor)


def transcripts():
    """Each command that is shown with its output, and any configuration that stands just above it."""
    pattern = r"(?:```toml\n([^`]*)```\n\n)?```console\n\$ liftgate (check .*)\n([^`]*)```"
    return [
        pytest.param(*found, id=f"{name} {found[1]}")
        for name in PAGES
        for found in re.findall(pattern, text(name))
    ]


@pytest.mark.parametrize(("config", "line", "shown"), transcripts())
def test_commands_print_what_the_manual_shows(cli, config, line, shown):
    rng = np.random.default_rng(0)
    labels, regions = rng.random(4000) < 0.2, rng.choice(["north", "south", "west"], 4000)
    signal = rng.normal(size=4000) + np.where(regions == "west", 1.0, 2.2) * labels - 2.2
    new, live = (expit(1.6 * one + 0.6).round(4) for one in (signal, signal + rng.normal(0, 0.5, 4000)))
    write_csv({"label": labels * 1, "score": new})
    write_csv({"label": labels * 1, "score": new, "live_score": live, "region": regions}, "churn.csv")
    write_csv({"label": labels * 1, "score": new, "final_decision": new > 0.5}, "acted.csv")
    said = np.where(new > 0.5, "LABEL_1", "LABEL_0")
    write_csv({"y_true": labels * 1, "label": said, "score": np.maximum(new, 1 - new)}, "sentiment.csv")
    if "payments" in line:
        write_csv(payment_fraud(), "payments.csv")
    write("label,score\n1,0.9\n0,\n0,high\n", "bad.csv")
    write(config, "liftgate.toml")
    outcome = cli(*shlex.split(line))
    assert re.search(".*".join(map(re.escape, shown.split("  …\n"))), outcome.out + outcome.err, re.DOTALL)


def test_the_manual_lists_every_task_of_an_analysis_and_every_block_of_the_card():
    blocks = re.findall(r"{% block (\w+)", (ROOT / "templates/card.html.j2").read_text("utf-8"))
    assert [name for name in blocks if f"`{name}`" not in text("card.md")] == []
    assert [one.name for one in ANALYSES if f"`{one.name}`" not in text("prefect.md")] == []


def test_the_manual_lists_every_finding():
    source = "".join(
        path.read_text("utf-8") for top in ("src", "flows") for path in (ROOT / top).rglob("*.py")
    )
    codes = set(re.findall(r'\b(?:info|warning)\(\s*"([a-z_]+)"', source))
    table = text("results.md").partition("| About | `warning`")[2].partition("\n\n")[0]
    assert codes == set(re.findall(r"`(\w+)`", table)) - {"info"}


def test_the_architecture_names_only_files_that_exist():
    files = [
        path.as_posix()
        for top in ("src", "flows", "tasks", "schemas", "tests", "benchmarks")
        for path in (ROOT / top).rglob("*.py")
    ]
    named = re.findall(r"`(?:python )?([\w/]+\.py)", text("architecture.md"))
    assert len(named) > 30
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
