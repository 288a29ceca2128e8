"""A visitor's steps, without a browser."""

import html
import io
import json
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from streamlit.testing.v1 import AppTest

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import AuditedColumn
from fairshift.questions.start.answers import Answers, Question
from fairshift_dashboard import saving
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit


def answered(visit, question=Question.BETTER):
    """Accept what the guided start suggests."""
    visit.start(Answers.suggested(visit.table).asking(question))
    return visit


def uploaded(data, name="people.csv", score=None):
    visit = Visit()
    visit.open_upload(
        Upload(name, data if isinstance(data, bytes) else data.to_csv(index=False).encode())
    )
    if visit.is_asking:
        try:
            answered(visit)
        except InputError:  # too little is suggested, so it is skipped
            visit.is_asking = False
    if score:
        visit.assign(audited=AuditedColumn(score, is_score=True))
        visit.standing_audited = visit.settings.roles.audited
        visit.decide_column_at(OperatingPoint(float(visit.table.frame[score].median())))
    return visit


def _script(name):
    from importlib import import_module

    from fairshift_dashboard.widgets.components import component

    component.cache_clear()  # each run here is a new server, with which nothing is registered
    getattr(import_module(f"fairshift_dashboard.views.{name}.page"), f"{name}_page")()


def shown(visit, page="tradeoff", **state):
    """Run one page for this visit."""
    app = AppTest.from_function(_script, args=[page], default_timeout=120)
    for key, value in {"visit": visit, **state}.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def widget(app, kind, label):
    return next(each for each in getattr(app, kind) if each.label == label)


def as_written(page):
    """With labels back in the quotation marks that the terminal and the JSON give them."""
    return re.sub("</?strong>", "", page).replace("<q>", "“").replace("</q>", "”")


def text(app):
    return as_written(" ".join(each.proto.body for each in app.get("html")))


def downloaded(app, label):
    assert not widget(app, "button", label).click().run().exception
    return [*app.session_state["parcels"].values()][-1].data


def sheet(app, label, **reading):
    return pd.read_csv(io.BytesIO(downloaded(app, label)), **reading)


def stored(visit):
    """The content of its study file."""
    return json.loads(saving.saved(visit, with_data=False))["content"]


def pin(visit, name, point=None, page="tradeoff"):
    """Pin what the page shows, and give the record as it is stored. Point -1 is the last."""
    if point is not None:
        visit.select(point=10_000 if point == -1 else point)  # the page stops at its last
    widget(app := shown(visit, page), "text_input", "Name").set_value(name)
    assert not widget(app, "button", "Pin it").click().run().exception
    (record,) = (p["record"] for p in stored(visit)["pins"] if p["record"]["name"] == name)
    return record


def report(source):
    """Of a visit's review, or of a result."""
    if isinstance(source, Visit):
        return as_written(downloaded(shown(source, "review"), "Full report").decode())
    with TemporaryDirectory() as folder:
        source.report(path := Path(folder) / "report.html")
        return as_written(path.read_text("utf-8"))


def summary(visit):
    return as_written(downloaded(shown(visit, "review"), "One-page summary").decode())


def repeating_command(source):
    """The arguments that its report gives to repeat the last pin."""
    part = report(source).split("To repeat it</h2>")[1].split("<script")[0]
    written = re.findall("<pre>(.*?)</pre>", part, re.S)[-1]
    return shlex.split(html.unescape(re.sub("<.*?>", "", written)))[1:]


def boards(visit):
    """For each board on the Review page, the cells by group, measure and column."""
    found = []
    for table in re.findall(
        '<table class="fs-board".*?</table>', text(shown(visit, "review")), re.S
    ):
        names = re.findall("<div>(?:✓ )?(.*?)</div>", table)
        found.append(cells := {})
        for body in table.split("<tbody>")[1:]:
            group = re.search("<th .*?>(.*?)</th>", body)[1]
            for row in body.split('<td class="fs-measure">')[1:]:
                figures = re.findall("<b>(.*?)</b><span.*?>(.*?)</span>", row)
                cells[group, row.split("<")[0]] = dict(zip(names, figures, strict=True))
    return found


def tell_slider(app, slider="first", scene=None, **report):
    """Report as the browser does: a `value`, typed `text`, a button `pressed`, or a `search`.

    `scene` is the component that has the slider, by default the page's first.
    """
    states = app._tree.get_widget_states()  # AppTest has no handle on a component
    state = states.widgets.add(id=(scene or app.get("bidi_component")[0]).proto.id)
    state.json_value = json.dumps({slider: report})
    assert not app._run(states).exception
    return app


def slider_states(app):
    """What the page tells each slider: its value, any refusal and any button."""
    return json.loads(app.get("bidi_component")[0].proto.json)["sliders"]
