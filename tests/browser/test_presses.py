"""A click reaches the button that it was aimed at, though the page moves that button.

The mouse goes to fixed coordinates, as a hand does. Playwright's own click would follow the button.
"""

from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

import fairshift_dashboard
from tests.browser.driving import choose, open_list, settle, upload, visit
from tests.people import applicants

COMPARE = "Whom shall we compare?"
SCRIPT = Path(fairshift_dashboard.__file__).parent / "widgets" / "presses.js"
# Until `deliver` is called, the server hears nothing: a slow line, whose delay the test chooses.
DELAY = """() => {
  const waiting = [];
  lastSocket.send = data => waiting.push(data.slice());
  window.deliver = () => {
    delete lastSocket.send;
    for (const data of waiting) lastSocket.send(data);
  };
}"""
PLAIN_PAGE = """<style>button, label { display: block; height: 30px; width: 200px }</style>
<button>Remove</button><button id="aimed">Save</button><label><input type="checkbox">Agree</label>
<script>
  clicks = [];
  onclick = ({ target }) => { if (target.matches("button")) clicks.push(target.textContent); };
  shift = () => document.body.insertAdjacentHTML("afterbegin", "<div style='height: 30px'></div>");
</script>"""


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def start_asking(page, url, saved):
    """Open the guided start on a table in which no column is known to be a protected attribute."""
    people = applicants().drop(columns="age").rename(columns={"sex": "side"})
    visit(page, f"{url}/data")
    upload(page, saved(people.replace({"male": "left", "female": "right"})))
    page.get_by_text("Are these decisions fair?", exact=True).click()
    settle(page)


def test_show_me_takes_a_click_straight_after_a_group_is_chosen(page, url, saved):
    start_asking(page, url, saved)
    show_me = page.get_by_role("button", name="Show me")
    aim = centre(show_me)
    choose(page, COMPARE, "team")
    assert centre(show_me) == aim
    page.get_by_label("Remove team").click()

    open_list(page, COMPARE).fill("side")
    page.get_by_role("option", name="side", exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_have_count(0)  # it covered the button
    page.mouse.click(*aim, delay=100)
    expect(page.locator(".fs-card").first).to_contain_text("left")


def test_a_button_that_a_run_moves_while_it_is_held_down_is_clicked(page, url, saved):
    start_asking(page, url, saved)
    choose(page, COMPARE, "side")
    show_me = page.get_by_role("button", name="Show me")
    page.evaluate(DELAY)
    open_list(page, "What really happened, if known").fill("team")
    page.get_by_role("option", name="team", exact=True).click()
    expect(page.get_by_role("listbox")).to_have_count(0)
    x, y = centre(show_me)
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate("deliver()")
    expect(page.get_by_text("Values of team")).to_be_visible()
    settle(page)
    assert show_me.bounding_box()["y"] > y
    page.mouse.up()
    expect(page.locator(".fs-refusal")).to_contain_text("which value of “team”")


@pytest.fixture
def plain(browser):
    """A page with the script alone, whose clock stands still."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(PLAIN_PAGE)
        page.evaluate("now = 0; Date.now = () => now; void 0")
        page.add_script_tag(content=SCRIPT.read_text().replace("export default", "start ="))
        page.evaluate("start()")
        yield page


def test_only_the_button_that_was_aimed_at_is_clicked(plain):
    def clicks_after(*steps, at="#aimed"):
        plain.evaluate("clicks = []")
        plain.mouse.move(600, 600)
        plain.mouse.move(*centre(plain.locator(at)))
        for step in steps:
            plain.evaluate(step) if isinstance(step, str) else step()
        plain.evaluate("new Promise(done => setTimeout(done))")
        return plain.evaluate("clicks")

    down, up = plain.mouse.down, plain.mouse.up
    redraw = "void aimed.replaceWith(aimed.cloneNode(true))"
    notice = partial(plain.wait_for_function, "fairshiftPresses.aim.slippedAt !== undefined")
    assert clicks_after(down, up) == ["Save"]
    assert clicks_after(down, "shift()", up) == ["Save"]
    assert clicks_after("shift()", down, up) == ["Save"]  # and not Remove, which is there now
    assert clicks_after(down, redraw, up) == ["Save"]
    # With time to see that the page has moved, a press is meant for what is under it.
    assert clicks_after("shift()", notice, "now += 2000", down, up) == ["Remove"]
    assert clicks_after(down, "shift()", lambda: plain.mouse.move(500, 500), up) == []
    assert clicks_after(down, "shift()", "aimed.textContent = 'Delete'", up) == []
    assert clicks_after(down, "shift()", up, at="label") == []
    expect(plain.get_by_role("checkbox")).to_be_checked()
