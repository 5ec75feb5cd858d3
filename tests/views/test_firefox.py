"""The page in Firefox, which Mozilla's Marionette drives."""

import shutil

import pytest
from drawings import cold_chain, family_plan, hall, repair
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import htnggp


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program, headless=True, port=0, workspace=str(folder), gecko_log=str(folder / "log")
    )
    driver.start_session()
    driver.set_window_rect(width=1280, height=900)
    yield driver
    driver.quit()
    driver.cleanup()


def test_each_kind_of_page_is_drawn_and_steps(firefox, tmp_path):
    (old, new), (delivery, domain) = repair(), cold_chain()
    pages = [(new, {"diff": old}), (delivery, {"domain": domain}), (hall(), {})]
    for number, (plan, options) in enumerate([*pages, (family_plan("hanoi", 0), {})]):
        path = tmp_path / f"{number}.html"
        path.write_text(htnggp.show(plan, "html", **options), encoding="utf-8")
        firefox.navigate(path.as_uri())
        firefox.find_element(By.ID, "end").click()
        firefox.actions.sequence("key", "keys").send_keys(Keys.ARROW_LEFT).perform()
        step = len(plan.moves) - 1
        assert f"After move {step} of" in firefox.find_element(By.ID, "caption").text
        assert "It makes (" in firefox.find_element(By.CLASS_NAME, "why").text
        board, changed = (
            firefox.find_element(By.CSS_SELECTOR, one).rect for one in (".board", ".board .gained")
        )
        assert changed["width"] > 15
        assert 0 < changed["x"] - board["x"] < board["width"]
        assert 0 < changed["y"] - board["y"] < board["height"]
