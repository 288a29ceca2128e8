"""A visitor's steps, without a browser."""

from streamlit.testing.v1 import AppTest

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import AuditedColumn
from fairshift.questions.jobs import Jobs
from fairshift.questions.start.answers import Answers, Question
from fairshift.questions.workspace import RecentResults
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


def jobs_of(visit):
    return Jobs(visit.sources, visit.files, RecentResults())


def pin(visit, name, index):
    steps = jobs_of(visit)
    visit.review = steps.pinned_model(visit.review, name, steps.tradeoff(visit.settings), index)
    return visit.review.pins[-1].record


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


def text(app):
    return " ".join(each.proto.body for each in app.get("html"))
