"""python -m benchmarks.release OLD_CHECKOUT [JOB ...] [--repeats N]

Wall time beside an earlier release, in one run. The two take turns, each job in a fresh process
and on the same files. Adult lacks the columns that only the earlier release would read.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from benchmarks.browser import upload_to_frontier
from benchmarks.classroom import ACTIONS, EXAMPLES, PAUSE, VISITORS, Visitor
from benchmarks.measure import print_table, seconds
from benchmarks.scale import FAIRSHIFT, measured
from fairshift_datasets.examples import ADULT
from tests.browser.driving import (
    DASHBOARD,
    LAPTOP,
    QUIET,
    click,
    find_chromium,
    runs,
    serving,
    settle,
    visit,
)

LEFT_OUT = ["marital status", "native country"]
# A server whose bundled Adult lacks those columns.
WITHOUT_TRAITS = f"""
import pandas as pd
read = pd.read_parquet
pd.read_parquet = lambda *a, **k: read(*a, **k).drop(columns={LEFT_OUT}, errors="ignore")
from fairshift_dashboard.launch import main
main()
"""
READING = """
import time
from pathlib import Path
from fairshift.reading.table import read_table
data = Path("words.csv").read_bytes()
start = time.perf_counter()
read_table(data, "words.csv")
print(time.perf_counter() - start)
"""
DRAWN = ".fs-scene[data-drawn]"
Figures = dict[str, float]


def write_files(folder: Path) -> None:
    rng = np.random.default_rng(0)
    adult = ADULT.frame().drop(columns=[*LEFT_OUT, "age", "race"])
    adult.to_csv(folder / "adult.csv", index=False)
    for part in range(10):  # since a child's peak memory starts from this process's own
        rows = adult.iloc[rng.integers(len(adult), size=100_000)]
        rows.to_csv(folder / "million.csv", index=False, mode="a", header=not part)
    words = pd.DataFrame(rng.choice(["yes", "no"], (5000, 500))).add_prefix("x")
    words.to_csv(folder / "words.csv", index=False)
    is_new = rng.random(20_000) < 0.3
    X = rng.normal(size=(20_000, 200)) + 0.3 * np.outer(is_new, np.arange(200) < 10)
    y = rng.logistic(size=20_000) < X[:, :20] @ rng.normal(0, 0.4, 20)
    wide = pd.DataFrame(X.round(3)).add_prefix("x")
    wide.assign(hired=1 * y, site=np.where(is_new, "new", "old")).to_csv(
        folder / "wide.csv", index=False
    )


def upload(browser: Browser, folder: Path) -> Figures:
    with serving() as server:
        with browser.new_context(viewport=LAPTOP) as context:  # the server is then at rest
            visit(context.new_page(), server.url)
        time, after_answers = upload_to_frontier(browser, server.url, folder / "adult.csv")
    return {
        "Adult, from upload to a drawn frontier (s)": time,
        "of which after Show me (s)": after_answers,
    }


def start(browser: Browser, _: Path) -> Figures:
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()

        def job() -> None:
            with serving() as server:
                page.goto(server.url)
                page.locator(DRAWN).first.wait_for(timeout=120_000)

        return {"from starting the program to the opening charts (s)": seconds(job)}


def shift_page(browser: Browser, _: Path) -> Figures:
    """From a running server and a loaded page. Each time runs from choosing the example."""
    command = [sys.executable, "-c", WITHOUT_TRAITS, *DASHBOARD[3:]]
    with serving(command) as server, browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        runs(page)
        visit(page, f"{server.url}/?example=german")
        visit(page, f"{server.url}/shift?example=german")
        example = page.get_by_role("button", name="Adult, from older people to younger")

        def first_screen() -> None:
            example.click()
            page.get_by_role("tab", name="What helps?").wait_for(timeout=120_000)
            page.locator(DRAWN).first.wait_for(timeout=120_000)

        def second_tab() -> None:
            click(page, "What helps?", "tab")
            page.get_by_text("Method, here and on the Trade-off page").wait_for(timeout=120_000)
            settle(page)

        first = seconds(first_screen)
        compared = first + seconds(lambda: settle(page))
        whole = compared + seconds(second_tab)
    return {
        "Shift on Adult by age: the first screen (s)": first,
        "every method compared, and the page at rest (s)": compared,
        "the second tab too, with its learning curve (s)": whole,
    }


def million(_: Browser, folder: Path) -> Figures:
    roles = ["--label", "income", "--positive", "over 50K", "--protected", "sex"]
    time, memory = measured([*FAIRSHIFT, "tradeoff", "million.csv", *roles], folder)
    return {"`tradeoff` on a million rows (s)": time, "its peak memory (MB)": memory}


def wide_shift(_: Browser, folder: Path) -> Figures:
    flags = ["--label", "hired", "--positive", "1", "--new-where", "site=new"]
    time, _memory = measured([*FAIRSHIFT, "shift", "wide.csv", *flags], folder)
    return {"`shift` with 200 numeric columns (s)": time}


def words(_: Browser, folder: Path) -> Figures:
    printed = subprocess.check_output([sys.executable, "-c", READING], cwd=folder)
    return {"reading 500 columns of words (s)": float(printed)}


def classroom(*_: object) -> Figures:
    """As `benchmarks.classroom`, once each example and most lessons have had a visitor."""

    async def attend(url: str) -> list[list[float]]:
        for seed, example in enumerate(EXAMPLES):
            await Visitor(url, seed).attend(example, 20, 0.0)
        visitors = [Visitor(url, 200 + seed) for seed in range(VISITORS)]
        visits = (
            v.attend(example, ACTIONS, PAUSE) for v, example in zip(visitors, cycle(EXAMPLES))
        )
        times = await asyncio.gather(*visits)
        assert not any(visitor.errors for visitor in visitors)
        return times

    with serving() as server, ThreadPoolExecutor() as pool:  # Playwright has this thread's loop
        times = pool.submit(asyncio.run, attend(server.url)).result()
    median, slow = 1000 * np.quantile(times, [0.5, 0.95])
    return {"thirty visitors: median response (ms)": median, "its 95th percentile (ms)": slow}


JOBS: dict[str, Callable[[Browser, Path], Figures]] = {
    job.__name__: job for job in (upload, start, shift_page, million, wide_shift, words, classroom)
}


def use_checkout(root: Path) -> None:
    """Have every process that is started from now on import that checkout's packages."""
    roots = (root.resolve() / name for name in ("core", "dashboard", "datasets"))
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, roots))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    checkouts = asked.old, Path(__file__).parents[1]
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=QUIET)
        for name in asked.jobs or JOBS:
            runs_by_checkout: tuple[list[Figures], list[Figures]] = [], []
            for _ in range(asked.repeats):
                for checkout, results in zip(checkouts, runs_by_checkout, strict=True):
                    use_checkout(checkout)
                    results.append(JOBS[name](browser, Path(folder)))
            for work in runs_by_checkout[0][0]:
                old, new = (
                    statistics.median(run[work] for run in each) for each in runs_by_checkout
                )
                rows.append([work, f"{old:,.2f}", f"{new:,.2f}", f"{new / old:.2f}"])
                print(rows[-1], file=sys.stderr)
    print_table(["work", "before", "now", "ratio"], rows)


if __name__ == "__main__":
    main()
