import base64
import os
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from fairrr_plugins.report import wording
from fairrr_plugins.report.html import write_report
from fairrr_plugins.study import tradeoff_curve


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return write_report(result, path, curve=tradeoff_curve(result.settings))


def assert_names_are_text(page):
    assert not page.tags & {"script", "b", "link"}
    for name in ("a[/b]", "<script>", "=1+1", "<b>one</b>", "$two_$"):
        assert name in page.text


def test_users_names_stay_text(report):
    assert_names_are_text(Page(report.read_text(encoding="utf-8")))


def test_the_report_holds_its_own_plots_and_nothing_else(report):
    addresses = Page(report.read_text(encoding="utf-8")).addresses
    assert len(addresses) == 3
    for address in addresses:
        image = base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(image).tag.endswith("svg")


def test_the_report_says_what_it_holds_for_and_shows_every_figure(report, result):
    text = Page(report.read_text(encoding="utf-8")).text
    versions = [" ".join(pair) for pair in result.source.versions]
    cells = [cell for grid in wording.evidence(result) for row in grid.rows for cell in row]
    facts = [result.source.sha256, result.learner, "seed 0", "cut-off", result.verdict.text]
    assert [
        each for each in (*facts, *versions, *cells, *result.warnings) if each not in text
    ] == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_reads_the_same_page(report, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    arguments = ["chromium", *flags, f"--user-data-dir={tmp_path}", "--dump-dom", report.as_uri()]
    shown = subprocess.run(arguments, capture_output=True, check=True, timeout=120)
    assert_names_are_text(Page(shown.stdout.decode()))
