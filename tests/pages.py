"""Chromium on the dashboard of a stocked memory, and a person's moves there. PYTEST_DONT_REWRITE"""

import os
import shutil
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from browsing import stock
from conftest import MOVING
from playwright.sync_api import expect, sync_playwright
from serving import Served

from ebbing import Memory
from ebbing.client import Daemon
from ebbing.core.home import Home

expect.set_options(timeout=30_000)


def launch(playwright):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need `chromium` on PATH."
    quiet = ["--disable-background-networking", "--disable-component-update"]
    return playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def stocked_site(tmp_path_factory, model_cache):
    user = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(MOVING)]:
            patch.delenv(name)
        patch.setenv("HOME", str(user))
        patch.setenv("HF_HUB_CACHE", str(model_cache))
        stock(user / ".ebbing")
        server = Served("--no-open", command="dashboard")
    with server:
        (code,) = parse_qs(urlsplit(server.announced["link"]).fragment)["code"]
        owner = server.http.post("/session/open", json={"code": code}).json()["token"]
        yield SimpleNamespace(server=server, user=user, owner=owner)
    Daemon(Home.locate(user / ".ebbing")).stop()


@pytest.fixture
def stocked(stocked_site, monkeypatch):
    monkeypatch.setenv("HOME", str(stocked_site.user))
    with Memory() as opened:
        yield opened


@pytest.fixture
def page(chromium, stocked_site, stocked):
    """The owner's tab. Whatever a test does, it asks no other origin and logs no error."""
    url, faults = stocked_site.server.url, []
    with chromium.new_context(base_url=url, reduced_motion="reduce") as context:
        sign_in = f"sessionStorage.token ??= {stocked_site.owner!r}"
        context.add_init_script(f"if (origin === {url!r}) {sign_in}")
        context.on(
            "request", lambda sent: sent.url.startswith(f"{url}/") or faults.append(sent.url)
        )
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", lambda line: line.type == "error" and faults.append(line.text))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield context.new_page()
    assert all("status of 400" in str(each) for each in faults), faults  # 400: refused input


def visit(page, address):
    page.goto(f"/#/{address}")
    expect(page.locator("main")).to_have_attribute("data-screen", address.split("?")[0])
    expect(page.locator("[aria-busy]")).to_have_count(0)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def told(page, message):
    expect(page.locator("#toast")).to_contain_text(message)
    expect(page.locator("[aria-busy]")).to_have_count(0)


def card(page, text):
    return page.locator("main article", has_text=text).first


def question(page):
    return page.locator("dialog.question")


def wordings(page):
    return page.locator("main .card .wording")


def click_node(page, label):
    """Cytoscape keeps its instance on its container, and knows where it painted each node."""
    canvas = page.locator(".canvas:has(canvas)")
    where = """(canvas, label) => canvas._cyreg.cy.nodes()
        .filter((node) => node.data("label").includes(label))[0].renderedPosition()"""
    canvas.click(position=canvas.evaluate(where, label))


def edit(page, kind, name, label, old, new):
    visit(page, f"knowledge?kind={kind}")
    press(card(page, name), "Edit")
    expect(page.get_by_label(label, exact=True)).to_have_value(old)
    page.get_by_label(label, exact=True).fill(new)
    page.keyboard.press("Control+Enter")
    expect(card(page, new)).to_be_visible()
