import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    bring,
    choose,
    click,
    control,
    download,
    explore,
    go_to,
    press,
    settle,
    tiles,
    type_into,
    until,
    upload,
    visit,
)
from tests.people import FLAGS, applicants, lopsided

C = "Covariance threshold c"


def as_tiles(scores):
    names = ("accuracy", "precision", "recall", "f1")
    return {name.capitalize(): f"{scores[name]:.1%}" for name in names}


def test_an_upload_gives_the_command_lines_figures_and_survives_a_change_of_page(
    page, url, run, saved
):
    path = saved(name="people.xlsx")  # the lopsided upload, below, is a CSV file
    visit(page, f"{url}/data")
    bring(page, path)
    choose(page, "Protected attributes", "age")
    type_into(page, "Band edges", "40")
    choose(page, "Columns that no model reads", "team")
    go_to(page, "Trade-off")
    choose(page, "Who is selected", "By a score threshold")
    press(page, C, "Home", *["ArrowRight"] * 7)
    press(page, "Decision threshold", *["ArrowLeft"] * 3)
    flags = [
        *FLAGS,
        "--protected",
        "age",
        "--bands",
        "age=40",
        "--ignore",
        "team",
        "--threshold",
        0.47,
        "--json",
    ]
    points = run("tradeoff", path, *flags).json["points"]
    assert tiles(page) == as_tiles(points[7]["scorecard"])

    go_to(page, "Data")
    expect(page.get_by_label("Band edges")).to_have_value("40")
    expect(control(page, "Columns that no model reads")).to_contain_text("team")
    go_to(page, "Trade-off")
    assert tiles(page) == as_tiles(points[7]["scorecard"])
    frontier = pd.read_csv(io.BytesIO(download(page, "The frontier as CSV")))
    assert frontier["recall"].tolist() == pytest.approx([p["scorecard"]["recall"] for p in points])

    type_into(page, f"{C}, typed", "low")
    expect(page.get_by_role("alert").filter(has_text="c must be a number")).to_be_visible()
    type_into(page, f"{C}, typed", "0,0777")
    expect(page.locator(".fs-subject")).to_contain_text("c = 0.0777")
    assert tiles(page) == as_tiles(
        run("tradeoff", path, *flags, "--c", 0.0777).json["chosen"]["scorecard"]
    )


def test_dragging_repaints_without_the_server_and_a_click_selects(page, url):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, f"{url}/?example=adult")
    for part in (".fs-controls", ".fs-figures", ".fs-panels", "[data-testid=stSelectbox]"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    marker = page.locator(".fs-overlay").nth(2).locator("circle")
    box, before, messages = (
        page.get_by_role("slider", name=C).bounding_box(),
        marker.get_attribute("cx"),
        len(sent),
    )
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 15, steps=5)
    expect(page.locator(".fs-subject")).to_contain_text("with no constraint")
    expect(marker).not_to_have_attribute("cx", before)
    assert len(sent) == messages
    page.mouse.up()
    settle(page)

    box, messages = page.get_by_role("slider", name="Decision threshold").bounding_box(), len(sent)
    recall = tiles(page)["Recall"]
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 15, steps=3)
    expect(page.get_by_label("Decision threshold, typed")).not_to_have_value("0.5")
    dragged = tiles(page)
    assert (len(sent), dragged["Recall"] > recall) == (messages, True)
    page.mouse.up()
    settle(page)
    assert (tiles(page), len(sent) > messages) == (dragged, True)

    plot = page.locator(".fs-plot").nth(2)
    strictest = plot.locator(".point").first.bounding_box()
    page.mouse.move(strictest["x"] + strictest["width"], strictest["y"] + strictest["height"])
    until(page, lambda: plot.evaluate("plot => plot._hoverdata?.length"))  # plotly clicks on that
    page.mouse.down()
    page.mouse.up()
    settle(page)
    assert float(page.get_by_label(f"{C}, typed").input_value()) < 0.01


def test_bad_files_give_one_message_and_lose_nothing(page, url, saved):
    visit(page, f"{url}/data")
    bring(page, saved())
    choose(page, "Columns that no model reads", "team")
    many = applicants(3000).assign(sex=[f"g{n}" for n in range(3000)])
    for table, cause in [
        (b"", "The file is empty"),
        (b"PK\x03\x04 a workbook", "not a text table"),
        (applicants().assign(hired="yes"), "only the value “yes”"),
        (applicants().assign(sex="male"), "only one group"),
        (many, "3,000 groups"),
    ]:
        upload(page, saved(table, f"{cause[:8]}.csv"))
        expect(page.locator(".fs-refusal")).to_contain_text(cause)
        expect(control(page, "Columns that no model reads")).to_contain_text("team")


def test_a_reading_setting_mends_a_refused_file(page, url, saved):
    visit(page, f"{url}/data")
    upload(
        page,
        saved(applicants().replace({"female": "féminin"}).to_csv(index=False).encode("cp1252")),
    )
    expect(page.locator(".fs-refusal")).to_contain_text("Set the encoding")
    click(page, "Reading settings")
    choose(page, "Encoding", "windows-1252")
    expect(page.locator(".fs-sheet")).to_contain_text("féminin")


def test_a_lopsided_upload_opens_at_the_labels_rate(page, url, run, saved):
    path = saved(lopsided(share=0.93))
    explore(page, url, path)
    expect(page.get_by_text("selects 93% of people, to match the base rate")).to_be_in_viewport()
    press(page, C, "Home")
    press(page, "Selection rate", *["ArrowLeft"] * 3)
    points = run("tradeoff", path, *FLAGS, "--rate", 0.9, "--json").json["points"]
    assert tiles(page) == as_tiles(points[0]["scorecard"])
    expect(page.get_by_label("Selection rate, typed")).to_have_value("90")
