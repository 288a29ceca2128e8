"""Pinning a setting, from any page."""

from collections.abc import Callable
from itertools import count

import streamlit as st

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.review import pinning
from fairshift.analyses.review.board import Fit
from fairshift.analyses.review.pinning import Candidate
from fairshift.analyses.settings import Settings
from fairshift.analyses.tradeoff.analysis import Tradeoff, analyse_models, analyse_tradeoff
from fairshift.notices import counted, quoted
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.computing import analysed
from fairshift_dashboard.widgets.links import page_link


def fitter(visit: Visit) -> Fit:
    def fit(settings: Settings) -> Tradeoff:
        return analysed(
            visit, analyse_tradeoff if settings.roles.protected else analyse_models, settings
        )

    return fit


def pin_control(visit: Visit, candidate: Callable[[], Candidate], *, compares: bool = True) -> None:
    """`compares` is false where no model can be fitted to stand beside the pin."""
    suggested = next(name for n in count(1) if not visit.review.named(name := f"Option {n}"))
    with st.form("pin", clear_on_submit=True, border=False):
        typed = st.text_input("Name", placeholder=suggested, max_chars=60)
        submitted = st.form_submit_button("Pin it", type="primary")
    if submitted:
        with prose.refusals():
            name = typed.strip() or suggested
            visit.review = visit.review.with_pin(
                name, candidate(), visit.files, fitter(visit) if compares else None
            )
            visit.refits[name] = False
            prose.confirm(f"Pinned {quoted(name)}.")
    if visit.review.pins:
        page_link("review", f"Review {counted(len(visit.review.pins), 'pin')}")


def pin_audit(visit: Visit, audit: Audit) -> None:
    subject, settings = audit.subject, visit.settings
    if subject.model is not None:
        result, place = subject.model
        pin_control(visit, lambda: pinning.of_model(result, settings, place, audit.threshold))
        return
    compares = subject.has_labels and bool(subject.cohort.features)
    pin_control(
        visit,
        lambda: pinning.of_column(audit, settings, fitter(visit)(settings) if compares else None),
        compares=compares,
    )
