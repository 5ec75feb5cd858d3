import json
import shutil

import pytest
from drawings import library
from playwright.sync_api import sync_playwright

import htnggp
from htnggp.model.library import Agenda, GoalOrder, StoredMethod, Utility


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page in Chromium. No test may see a console error or a network request."""
    page, faults, path = browser.new_page(), [], tmp_path / "page.html"
    page.set_default_timeout(15_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on(
        "request",
        lambda sent: sent.url.startswith((path.as_uri(), "blob:")) or faults.append(sent.url),
    )

    def opened(subject, width=1280, **options):
        text = subject if isinstance(subject, str) else htnggp.show(subject, "html", **options)
        path.write_text(text, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert not faults


@pytest.fixture
def chains(tmp_path):
    """A library whose one method is a chain that an agenda runs."""
    method = StoredMethod(
        name="on-from-pick",
        task="(achieve (on ?a ?b))",
        subtasks=("(pick-up ?a)", "(stack ?a ?b)"),
        evidence=Utility(taught=3),
    )
    order = GoalOrder(first="(on ?b ?c)", then="(on ?a ?b)")
    agenda = Agenda(orders=(order,), tiers=((method.name,),))
    library().save(path := tmp_path / "chains.json")
    saved = json.loads(path.read_text())
    saved["games"][0] |= {
        "methods": [method.model_dump()],
        "dropped": [],
        "agenda": agenda.model_dump(),
    }
    path.write_text(json.dumps(saved))
    return htnggp.Library.open(path)
