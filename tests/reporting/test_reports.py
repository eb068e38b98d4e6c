"""The card in a real browser, and users' text in every report."""

import itertools
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from samples import ENGINE_HEALTH, ROOT, from_counts, program, scored, write, write_csv
from streams import CUTOFF, Stream
from tables import World

import liftgate
from liftgate.history.stored import read_result
from liftgate.history.trend import with_history
from liftgate.reporting.render import render_files

HOSTILE = [
    "<script>alert(1)</script>",
    "=cmd()",
    "{{7*7}}",
    "$x$",
    "a|b",
    "[x](http://x.test) *b* _i_",
    "\x1b[31m\x07",
]
CLIPPED = "[...document.querySelectorAll('html, .panel')].filter(e => e.scrollWidth > e.clientWidth).length"


def watched(days, name):
    """A slice that breaks after 30 days."""
    table = Stream(rows=400, prevalence=0.3, slices=2, breaks_slice=True).table(days)
    table["slice"] = table["slice"].map({0: name, 1: "other"})
    return liftgate.evaluate(table, time="at", every="day", slice="slice", cutoff=CUTOFF, max_drop=0.2)


def explained(has_labels):
    """A fall in one segment, with drift in columns whose names and values are long."""
    before, after = World().draw(10_000, 0), World(fault="noise").draw(40_000, 1)
    after = after.assign(n1=after["n1"] + 1, c0=after["c0"].cat.rename_categories({"v0": "a_long_value" * 9}))
    before, after = (
        table.rename(columns={"n0": "a_long_name" * 9, "n1": "another" * 9}) for table in (before, after)
    )
    rows = after if has_labels else after.drop(columns="label")
    return liftgate.evaluate(rows, reference=before, explain="*", cutoff=0.2, max_drift=0.2)


CARDS = {
    "no scores": lambda: liftgate.evaluate(**from_counts(*ENGINE_HEALTH)),
    "rare positives": lambda: liftgate.evaluate(**scored(20_000, 0.002), name="long_" * 40),
    "rare negatives": lambda: liftgate.evaluate(**scored(5000, 0.95), card={"caveats": "word " * 900}),
    "infinite": lambda: liftgate.evaluate(**from_counts(3, 1, 0, 2)),
    "nothing found": lambda: liftgate.evaluate(**from_counts(0, 9, 4, 9), min_lr=0),
    "one class": lambda: liftgate.evaluate([0, 0], [0.1, 0.2]),
    "groups": lambda: liftgate.evaluate(
        **scored(),
        slice={"a long column name": ["a long value " * 9, "short"] * 1000},
        champion_score=scored(seed=1)["y_score"],
        candidate={"other": scored(seed=2)["y_score"]},
        weight=range(1, 2001),
        cost_fp=1,
        cost_fn=1000,
    ),
    "many classes": lambda: liftgate.evaluate(
        list(range(12)) * 99, y_pred=list(range(12)) * 99, slice=[0, 1] * 594
    ),
    "stored, with a history": lambda: with_history(
        result := liftgate.evaluate(**scored()), [result, None, result], 3
    ),
    "an alarm": lambda: watched(40, "a long value " * 9),
    "explained": lambda: explained(has_labels=True),
    "no labels yet": lambda: explained(has_labels=False),
    "error": lambda: liftgate.Result(verdict="error", name="model", summary="A cause.\nA remedy."),
}


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.mark.parametrize("make", CARDS.values(), ids=CARDS)
def test_the_card_fits_every_screen_and_fetches_nothing(browser, make):
    result = make()
    address = Path(write(result.to_html(), "card.html")).resolve().as_uri()
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    assert requested == [address]
    assert page.locator("script").count() == 0
    # Verdana and DejaVu Sans are the widest fonts in common use; spacing stands in for one that is wider still.
    for width, spacing in itertools.product((320, 375, 768, 1280), ("0", ".06em")):
        page.evaluate(f"document.body.style.letterSpacing = '{spacing}'")
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(CLIPPED) == 0, width
        verdict = page.locator(".verdict h2").first
        assert verdict.inner_text().lower() == ("alarm" if result.alarm_findings else result.verdict)
        assert verdict.bounding_box()["y"] < 600
    page.close()


@pytest.fixture(scope="module")
def axe():
    found = subprocess.run(
        [program("node"), "-p", "require.resolve('axe-core')"], capture_output=True, text=True
    )
    return (
        Path(found.stdout.strip()).read_text("utf-8") if found.stdout else pytest.skip("needs npm's axe-core")
    )


@pytest.mark.parametrize("make", CARDS.values(), ids=CARDS)
def test_axe_finds_no_violation_and_the_card_fits_on_paper(browser, axe, make):
    page = browser.new_page()
    page.set_content(make().to_html())
    page.evaluate(axe)
    for scheme, width in (("light", 1280), ("dark", 375)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        found = page.evaluate("axe.run()")
        assert len(found["passes"]) > 5
        assert [
            (one["id"], one["nodes"][0]["html"], one["nodes"][0]["failureSummary"])
            for one in found["violations"]
        ] == []
    # A4 within its margins.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})
    assert page.evaluate(CLIPPED) == 0
    assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 6
    page.close()


def test_the_card_is_dark_on_a_dark_screen_and_light_on_paper(browser):
    page = browser.new_page(color_scheme="dark")
    page.set_content(liftgate.evaluate(**scored()).to_html())

    dot = ".plot path[style*='--ink']"

    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{style}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert brightness("body", "backgroundColor") < 40 < 200 < brightness(dot, "stroke")
    page.emulate_media(media="print")
    assert brightness(dot, "stroke") < 40 < 250 < brightness("body", "backgroundColor")
    assert 1 < page.pdf().count(b"/Type /Page\n") <= 4


@pytest.mark.integration
def test_the_card_stays_small_whatever_the_periods():
    assert len(watched(1000, "web").to_html().encode()) < 135_000


@pytest.mark.parametrize("prevalence", [0.001, 0.5, 0.9])
def test_the_card_stays_small_whatever_the_row_count(prevalence):
    assert len(liftgate.evaluate(**scored(2_000_000, prevalence, skill=1)).to_html().encode()) < 100_000


def test_options_in_advice_are_set_as_code():
    assert "<code>--cutoff</code>" in liftgate.evaluate(**scored(skill=0)).to_html()


def test_the_card_shows_written_sections_and_lists_the_rest():
    card = liftgate.evaluate(**scored(), card={"intended_use": "Triage only."}).to_html()
    assert "Triage only." in card
    assert "Not provided: model details, out-of-scope use," in card


@pytest.mark.parametrize("text", [*HOSTILE, "two\nlines"])
def test_users_text_stays_text(cli, browser, text):
    labels, scores = scored(300).values()
    source = write_csv(
        {"label": [text if label else "other" for label in labels], f"s{text}": scores, "in": text}
    )
    outcome = cli("check", source, "--positive", text, "--name", text, "--score", f"s{text}", "--slice", "in")
    shown = text.encode("unicode_escape").decode()
    assert outcome.code == 0
    assert outcome.out.splitlines()[0].startswith(f"PASS  {shown}  (")

    page = browser.new_page()
    page.set_content(Path("liftgate-out/card.html").read_text("utf-8"))
    assert (page.locator("h1").inner_text(), page.locator("script, a").count()) == (shown, 0)
    assert ElementTree.parse("liftgate-out/junit.xml").find("testsuite").get("name") == shown
    page.set_content(MarkdownIt().enable("table").render(Path("liftgate-out/summary.md").read_text("utf-8")))
    assert page.locator("h2").inner_text() == f"PASS: {shown}"
    assert page.locator("script, a, em, h2 *").count() == 0
    assert page.locator("table").last.locator("td").count() == 6
    assert page.locator("table").first.locator("td").count() == 6
    page.close()


@pytest.mark.parametrize("path", sorted((ROOT / "tests/stored").glob("*.json")), ids=lambda path: path.name)
def test_stored_results_open_whole(path):
    def holds(now, then):
        if isinstance(then, dict):
            return all(holds(now[key], value) for key, value in then.items())
        return all(map(holds, now, then, strict=True)) if isinstance(then, list) else now == then

    result = read_result(path)
    assert holds(result.model_dump(mode="json"), json.loads(path.read_text("utf-8")))
    assert all(result.verdict in text.lower() for text in render_files(result).values())
