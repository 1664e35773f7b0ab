import base64
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import pytest

from fairrr_plugins.report import grids
from fairrr_plugins.report.html import page
from fairrr_plugins.study import check, tradeoff_curve


@pytest.fixture(scope="module")
def exported(result, tmp_path_factory):
    return result.write_table(tmp_path_factory.mktemp("table") / "fair.csv")


@pytest.fixture(scope="module")
def report(exported, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    curve = tradeoff_curve(exported.settings)
    return exported.write_report(path, curve=curve, title="<i>Loans</i>", author="Risk & <u>audit")


@pytest.fixture(scope="module")
def shown(report, read_page):
    return read_page(report.read_text(encoding="utf-8"))


@pytest.fixture
def text_of(read_page, monkeypatch):
    """A report's text, without the cost of its charts."""
    monkeypatch.setattr("fairrr_plugins.report.html._chart", lambda *_: "")
    return lambda result: read_page(page(result)).text


def assert_names_are_text(shown):
    assert not shown.tags & {"script", "b", "i", "u", "link"}
    for name in ("a[/b]", "<script>", "=1+1", "<b>one</b>", "$two_$", "<i>Loans</i>", "& <u>"):
        assert name in shown.text


def test_users_names_stay_text(shown):
    assert_names_are_text(shown)


def test_the_report_holds_its_own_charts_and_nothing_else(shown):
    images = [address for address in shown.addresses if not address.startswith("#")]
    charts = [
        ElementTree.fromstring(base64.b64decode(image.removeprefix("data:image/svg+xml;base64,")))
        for image in images
    ]
    assert len(charts) == 4
    assert {"<b>one</b>", r"$two_$\x1b"} <= set(charts[0].itertext())


def test_the_answer_comes_first_and_provenance_last(shown, result):
    marks = (
        *(date.today().isoformat(), "predicts 'outcome' = 'approved'", result.verdict.headline),
        *(result.verdict.certainty, *result.verdict.assumes, "Who gained and who lost"),
        *("What was not run", "Trade-off", result.audit.after.finding, "δ (delta)", "ε (epsilon)"),
        *(result.source.sha256, result.learner_parameters, "scikit-learn", "FairRRPreprocessor"),
    )
    places = [shown.text.index(mark) for mark in marks]
    assert places == sorted(places)
    assert "details" not in shown.tags


def test_the_report_shows_every_figure_and_warning(shown, result):
    cells = [cell for grid in grids.evidence(result) for row in grid.rows for cell in row]
    assert [each for each in (*cells, *result.warnings) if each not in shown.text] == []


def test_the_exported_table_is_named_by_its_hash_and_its_flips_explained(shown, exported):
    files = exported.exported
    with open(files.path, "rb") as table:  # noqa: PTH123
        assert hashlib.sha256(table.read()).hexdigest() in shown.text
    counts = f"{files.flipped} of 1,200 rows. The run changed {exported.flip_count} of 960 rows"
    assert counts in shown.text


def test_the_report_says_what_was_not_run(shown, result, text_of):
    bare = text_of(replace(result, audit=None))
    for part in ("The audit: nothing", "Other targets:", "No relabelled table"):
        assert part in bare
        assert part not in shown.text
    assert "Other methods:" in shown.text


def test_each_attribute_is_shown_against_its_reference(lender, text_of):
    text = text_of(lender)
    young = next(group for group in lender.after.groups if group.name == "young")
    assert "By age, against old" in text
    assert "By <script>, against <b>one</b>" in text
    assert f"{young.ratio.value:.3f} ({young.ratio.low:.3f}–{young.ratio.high:.3f})" in text
    assert f"{lender.strategy}, picked by auto" in text


def test_a_check_with_no_label_has_a_report(settings, text_of):
    rule = {"label": None, "favorable": (), "threshold": 0.5, "audit": False}
    text = text_of(check(settings, "a[/b]", **rule))
    assert "Do the decisions in 'a[/b]' keep" in text
    assert "Accuracy and error rates, which need outcomes" in text
    assert "Errors by group" not in text


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")),
    reason="needs Chromium and Poppler",
)
def test_a_browser_prints_the_answer_on_page_1_and_splits_no_table(report, result, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path}", f"--print-to-pdf={tmp_path / 'report.pdf'}"]
    subprocess.run(
        ["chromium", *flags, report.as_uri()], capture_output=True, check=True, timeout=120
    )
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"])
    pages = [re.sub(r"\s+", " ", each) for each in printed.decode().split("\f")]
    for mark in (result.verdict.headline, "Who gained", "<b>one</b>", "The lines are 95%"):
        assert mark in pages[0]
    assert "SHA-256" not in pages[0]
    for grid in grids.evidence(result):
        assert any(grid.title in each and grid.note[:40] in each for each in pages), grid.title
    assert any("FairRRPreprocessor(" in each for each in pages)
