"""A visitor's steps, without a browser."""

from streamlit.testing.v1 import AppTest

from fairshift.api.jobs import Jobs
from fairshift.api.memory import RecentResults
from fairshift_dashboard.visit import Upload, Visit


def uploaded(data, name="people.csv"):
    visit = Visit()
    visit.open_upload(
        Upload(name, data if isinstance(data, bytes) else data.to_csv(index=False).encode())
    )
    return visit


def jobs_of(visit):
    return Jobs(visit.sources, visit.files, RecentResults())


def pin(visit, name, index):
    steps = jobs_of(visit)
    visit.review = steps.pinned_model(visit.review, name, steps.tradeoff(visit.settings), index)
    return visit.review.pins[-1].record


def _script(name):
    from importlib import import_module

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
