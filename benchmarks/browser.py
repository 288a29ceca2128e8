"""In Chromium: a step of a slider, and an upload, against a bare Streamlit page."""

import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import print_table, seconds
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_datasets.examples import ADULT
from tests.browser.driving import LAPTOP, QUIET, answer, find_chromium, runs, serving, settle, visit

STEPS, LOADS = 20, 3
BARE = [
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).parent / "bare_page.py")),
    *("--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"),
    "--server.port",
]
CHART = ".js-plotly-plot .scatterlayer"

# From the key going down until every watched element has changed and that frame is painted.
# Two neighbouring models can have the same figures. Such a step counts as endlessly slow.
_WATCH = """selectors => {
  const look = () => selectors.map(selector =>
    [...document.querySelectorAll(selector)].map(element => element.innerHTML).join());
  const before = look();
  window.repaint = new Promise(done => addEventListener("keydown", event => {
    const check = () => look().every((now, at) => now && now !== before[at])
      ? setTimeout(() => done(performance.now() - event.timeStamp))
      : requestAnimationFrame(check);
    requestAnimationFrame(check);
    setTimeout(() => done(Infinity), 1500);
  }, { once: true, capture: true }));
}"""


def step_milliseconds(page: Page, watched: list[str], steps: int = STEPS, nth: int = 0) -> float:
    slider = page.get_by_role("slider").nth(nth)
    slider.press("ArrowLeft" if nth else "Home")
    times = []
    for step in range(steps):
        page.wait_for_timeout(700)
        settle(page)
        page.evaluate(_WATCH, watched)
        page.keyboard.press("ArrowRight" if step % 10 < 5 else "ArrowLeft")
        times.append(page.evaluate("window.repaint"))
    return statistics.median(times)


def bare_load(browser: Browser, url: str) -> float:
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        return seconds(lambda: (page.goto(url), page.locator(CHART).wait_for()))


def upload_to_frontier(browser: Browser, url: str, file: Path) -> tuple[float, float]:
    """Return the seconds to a drawn frontier, with nothing cached: in all, and after Show me."""
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        visit(page, f"{url}/data")
        page.evaluate(
            'addEventListener("click", ({ timeStamp }) => { clicked = timeStamp; }, true)'
        )

        def job() -> None:
            page.locator("input[type=file]").first.set_input_files(file)
            answers = {"Which column is the outcome?": "income"}
            answer(
                page,
                "Can we do better?",
                answers | {"Which outcome does a person want?": "over 50K"},
            )
            page.locator(".fs-scene[data-drawn] .fs-tile").first.wait_for()

        return seconds(job), page.evaluate("performance.now() - clicked") / 1000


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "adult.csv"
        ADULT.frame().drop(columns="race").to_csv(file, index=False)
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=QUIET)
        page = browser.new_page(viewport=LAPTOP)
        with serving(BARE) as server:
            runs(page)
            page.goto(server.url)
            page.locator(CHART).wait_for()
            bare = step_milliseconds(page, [CHART])
            load = statistics.median(bare_load(browser, server.url) for _ in range(LOADS))
        with serving() as server:
            visit(page, f"{server.url}/?example={ADULT.key}")
            charts = [f".fs-panels figure:nth-child({n}) .fs-overlay" for n in (1, 2, 3)]
            watched = [".fs-controls", ".fs-figures", *charts]
            steps = {
                f"Trade-off, {name}": step_milliseconds(page, watched, nth=nth)
                for nth, name in enumerate(("c", "operating point"))
            }
            page.get_by_text("Inside the model", exact=True).click()
            page.locator(".fs-dense[data-drawn]").wait_for()
            steps["Trade-off, inside the model"] = step_milliseconds(
                page, [".fs-controls", ".fs-panels"]
            )
            for lesson in LESSONS:
                visit(page, f"{server.url}/{lesson.route}")
                steps[lesson.route] = step_milliseconds(page, ["output.fs-label", ".fs-panels"], 5)
            uploads = [upload_to_frontier(browser, server.url, file)[0] for _ in range(LOADS)]
    rows = [
        [name, f"{ms:.0f} ms", f"{bare / ms:.1f}"] for name, ms in {"bare": bare, **steps}.items()
    ]
    print_table(["page", "key press to repaint", "times quicker"], rows)
    print(f"Bare page load {load:.2f} s; upload to frontier {statistics.median(uploads):.2f} s")


if __name__ == "__main__":
    main()
