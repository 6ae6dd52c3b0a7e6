import itertools
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from crowdal import Campaign
from tests.support.campaigns import CLASSES, pets
from tests.support.requirements import missing
from tests.support.server import Server

NUMBERS = itertools.count()


# Not for the whole session: Playwright keeps an event loop running, which other tests trip on.
@pytest.fixture(scope="module")
def browser():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, programs), None)
    if program is None:
        missing("Install Chromium to run these tests: apt-get install chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def shared_url(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('browser') / 'crowdal.db'}"


@pytest.fixture(scope="module")
def server(browser, shared_url):
    with Server(shared_url) as running:
        yield running


@pytest.fixture
def create(server, shared_url):
    """Makes a campaign in which each item gets one answer."""
    with ExitStack() as stack:

        def create_campaign(items=None, classes=CLASSES, budget=100, **settings):
            settings = {"policy": "overlap:1", "features": "none", "db": shared_url, **settings}
            items = pets(10) if items is None else items
            campaign = Campaign.create(f"c{next(NUMBERS)}", items, classes, budget, **settings)
            campaign.auto_refresh = False
            return stack.enter_context(campaign)

        yield create_campaign


@pytest.fixture
def visit(browser, server):
    """Opens an annotator's link. A script error, or anything the CSP blocks, fails the test."""
    faults = []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_page(campaign, annotator="ann", token=None, **device):
            token = campaign.add_annotator(annotator).token if token is None else token
            page = stack.enter_context(browser.new_context(locale="en-US", **device)).new_page()
            page.on("pageerror", faults.append)
            page.on("console", note_violation)
            page.goto(f"{server.url}/label/{campaign.name}#{token}")
            expect(page.get_by_role("heading", name="Loading")).to_be_hidden()
            return page

        yield open_page
    assert not faults
