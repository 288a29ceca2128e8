"""The summary prints on one page, and a long outcome's name covers no figure."""

import re
from dataclasses import replace

from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.questions.review.report import review_report
from fairshift.questions.review.summary import review_summary
from fairshift.text import Audience, Text
from tests import visits
from tests.people import lending

WIDE_FONT = "body { font-family: 'DejaVu Sans', Verdana, sans-serif; }"
SPILLING = """[...document.querySelectorAll('.fs-options :is(th, td), .fs-board :is(th, td)')]
  .filter(cell => cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.innerText)"""


def test_five_pins_print_on_one_page_in_a_wide_font(browser):
    people = lending(2000, gap=0.5).rename(columns={"repaid": "passed_bar_exam"})
    visit = visits.uploaded(people.replace({"yes": 1, "no": 0}))
    visit.assign(label="passed_bar_exam", positive=("1",), favourable="1", protected=("group",))
    for number in range(5):
        visit.operate_at(OperatingPoint(0.4 + number / 20))
        visits.pin(visit, f"Committee's option {number}", 5 * number)
    cautions = tuple(Text("Doubt {number}, at length. " * 8, number=number) for number in range(9))
    review = replace(visit.review.with_last_changed(cautions=cautions), costs=Costs(2000, 9000))
    chosen = review.choosing("Committee's option 1")
    chosen = chosen.worded(None, reason="It is fair enough. " * 40, decided_by="The board")

    page = browser.new_page()
    for state in (review, chosen):
        page.set_content(review_summary(state).html(Audience()).decode())
        page.add_style_tag(content=WIDE_FONT)
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
        assert page.evaluate(SPILLING) == []
    page.set_content(review_report(chosen).html(Audience()).decode())
    page.add_style_tag(content=WIDE_FONT)
    assert "passed_bar_exam" in page.locator(".fs-board").first.inner_text()
    assert page.evaluate(SPILLING) == []
    page.close()
