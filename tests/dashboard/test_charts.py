"""Charts are built as plain data, so plotly itself must check each one that a page can show."""

import json

import plotly.graph_objects as go
import pytest

from fairshift.people.roles import Today
from fairshift_dashboard.uploads import Upload
from fairshift_datasets.examples import EMPLOYMENT
from tests.people import lending, old_and_new, scored
from tests.visits import pin, shown, uploaded

PARTS = [
    ("data", {}),
    ("tradeoff", {}),
    ("review", {}),
    ("monitor", {}),
    ("tradeoff", {"alternatives": True}),
    *(
        ("audit", {"audit part": part})
        for part in ("Is it any good?", "Who is favoured?", "Why?", "What do group figures miss?")
    ),
    *(
        ("shift", {"shift part": part})
        for part in ("How different?", "What helps?", "What was learnt?", "Is it still fair?")
    ),
]


@pytest.mark.parametrize(("page", "state"), PARTS, ids=str)
def test_every_chart_on_a_page_is_a_valid_plotly_figure(page, state):
    visit = uploaded(scored(900).drop(columns="score"))
    visit.select(audits_column=False)
    if page == "shift":
        visit.open_new(Upload("new.csv", old_and_new()[1][:500].to_csv(index=False).encode()))
    if page == "monitor":
        visit.open_example(EMPLOYMENT)
    if "alternatives" in state:
        (visit := uploaded(lending(900))).set_current_process(Today("score", True, rate=0.6))
        visit.seek(is_shown=True)
    if page == "review":
        pin(visit, "strict", 0)
    scenes = [
        json.loads(json.loads(each.proto.json)["scene"])
        for each in shown(visit, page, **state).get("bidi_component")
    ]
    charts = [chart for scene in scenes for chart in scene["charts"]]
    assert charts
    for chart in charts:
        last = chart["moves"][-1] if chart["moves"] else []
        moved = [trace | move for trace, move in zip(chart["data"][::-1], last[::-1], strict=False)]
        assert go.Figure([*chart["data"], *moved], chart["layout"]).data
