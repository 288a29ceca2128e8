from playwright.sync_api import expect

from tests.browser.driving import (
    card,
    choose,
    click,
    download,
    explore,
    go_to,
    hold_to,
    only,
    pin,
    press,
    settle,
    shut_popover,
    type_into,
)
from tests.people import FLAGS, applicants, students


def test_finding_a_setting_and_overlaying_both_frontiers(page, url, run, saved):
    path = saved(applicants(6000))
    chosen = run(
        "tradeoff", path, *FLAGS, "--close-gap", "--min-impact-ratio", 0.85, "--json"
    ).json["chosen"]
    explore(page, url, path)
    press(page, "Covariance threshold c", "Home")
    hold_to(page, typed={"Impact ratio, at least": "0.85"})
    click(page, "Find me a setting")
    click(page, "Search")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
    expect(page.get_by_text("Target met")).to_be_visible()
    assert card(page).figure == f"{chosen['scorecard']['impact_ratio']:.2f}"

    click(page, "More settings")
    page.get_by_text("Overlay the other model").click()
    settle(page)
    shut_popover(page)
    expect(page.locator(".legendtext")).to_have_text(["Boosted trees", "Additive model"])
    choose(page, "Model", "Boosted trees")
    expect(page.locator(".fs-caution")).to_contain_text("some laws forbid this")
    go_to(page, "Audit")
    click(page, "Examine our own model")
    click(page, "What do group figures miss?", "tab")
    expect(page.get_by_text("What drove the score")).to_be_visible()


def test_from_a_target_to_one_person_and_the_same_points_in_the_report(page, url, saved):
    explore(page, url, saved(students()))
    hold_to(page, typed={"Impact ratio, at least": "0.85"})
    click(page, "Find me a setting")
    click(page, "Search")
    shut_popover(page)
    only(page.get_by_text("Inside the model", exact=True)).click()
    settle(page)
    expect(page.locator(".fs-headline")).to_contain_text("No column's trend is reversed")
    expect(page.get_by_text("Target met")).to_be_visible()
    settle(page)

    only(page.get_by_text("One person", exact=True)).click()
    settle(page)
    expect(page.locator(".fs-headline")).to_contain_text("is refused")
    for column in ("test", "interview", "team"):
        choose(page, "Change", column)
        (choose if column == "team" else type_into)(
            page, "To", "sales" if column == "team" else "3"
        )
    expect(page.locator(".fs-headline")).to_contain_text(" is selected ")
    points = page.locator(".fs-sheet tr", has_text="sales").locator("td").last.inner_text()

    pin(page, "found")
    go_to(page, "Review")
    assert f"<td>sales</td><td>{points}</td>" in download(page, "Full report").decode()
