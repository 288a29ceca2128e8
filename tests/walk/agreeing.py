"""What a page must agree with: `Study` under the same settings, and its own saved study."""

import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from fairshift import Study
from fairshift.frontend import ColumnCut, amounts_card, amounts_grid, first_screen, left_out
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.questions.options.shift import ShiftOptions
from fairshift.questions.review.repeating import Repeat, _role_keywords, column_keywords
from fairshift.render.templating import as_html
from fairshift.text import Audience
from fairshift_dashboard import saving
from fairshift_dashboard.views.audit import amounts, parts
from fairshift_dashboard.visit import Visit
from tests.cards import as_text
from tests.walk.tab import Fault, scene_of


def reading(card):
    """Return a card's first verdict, and its title, rates and figure."""
    article = re.search("<article.*?</article>", card, re.S)
    if article is None:
        return None
    verdict = re.search("<header>.*?</span> (.*?)</span>", article[0], re.S)[1]
    return verdict, *map(as_text, re.findall("<b[ >].*?</b>", article[0], re.S))


class Oracle:
    """Answers a page's question through `Study`, from files that it writes in `folder`."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._studies = {}  # so that a moved slider fits nothing again

    def check_card(self, tab):
        """Raise `Fault` unless the card is `Study`'s. Return False if no call says the same."""
        visit = tab.visit
        shown = reading(tab.card)
        ask = getattr(self, f"_{tab.page}", None)
        if not (shown and ask) or visit.is_example or visit.is_asking or visit.awaiting:
            return False
        try:
            result = ask(visit, tab)
        except InputError as error:
            raise Fault(f"Study refuses what the page shows: {error}") from None
        if result is None:
            return False
        audience = Audience(visit.settings.roles.display_names)
        expected = reading(as_html([result.card], audience))
        if shown != expected:
            raise Fault(f"the card differs from Study's: {shown} against {expected}")
        return True

    def _path(self, upload):
        path = self._folder / upload.table.digest[:16] / upload.name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(upload.data)
        return path

    def _study(self, visit, keywords):
        path = self._path(visit.source)
        key = path, repr(keywords)
        if key not in self._studies:
            self._studies = {key: Study(path, **keywords)}
        return self._studies[key]

    def _model_call(self, visit):
        """Return the study, and the keywords of `tradeoff` that choose no point."""
        roles = visit.lacking.settings.roles if visit.lacking else visit.settings.roles
        settings = replace(visit.settings, roles=roles)
        used_on_request = tuple(left_out(visit.table, roles.features(visit.table)))
        repeat = Repeat._of_tradeoff(settings, visit.files, used_on_request, {})
        asked = repeat.asked.stated()
        asked["threshold"] = settings.operating_point.threshold  # both choose it, if it is unsaid
        if visit.new_upload:
            asked["new"] = self._path(visit.new_upload)
        return self._study(visit, repeat.study.stated()), asked

    def _setting(self, visit, point):
        standard = visit.view.standard
        has_own_reading = visit.new_upload and visit.new_upload.options != visit.source.options
        if standard.notion is not visit.settings.notion or has_own_reading:
            return None
        study, asked = self._model_call(visit)
        asked |= standard.keywords()
        if visit.settings.exact_c is None:
            return study.tradeoff(**asked, point=point)
        return study.tradeoff(**asked, c=visit.settings.exact_c).at(point=point)

    def _tradeoff(self, visit, tab):
        slider = next((each for each in tab.controls() if each.slider == "first"), None)
        if slider:
            _, states = scene_of(slider.node)
            return self._setting(visit, int(states[0]["value"]))
        seeking = visit.view.seeking
        if visit.view.standard.notion is not visit.settings.notion:
            return None
        study, asked = self._model_call(visit)
        terms = {"tolerance": seeking.tolerance, "inferred_groups": not seeking.no_inferred_groups}
        return study.tradeoff(**asked | visit.view.standard.keywords(), alternatives=True, **terms)

    def _shift(self, visit, tab):
        if visit.new_upload and visit.new_upload.options != visit.source.options:
            return None
        study, asked = self._model_call(visit)
        known = vars(ShiftOptions())
        return study.shift(**{name: value for name, value in asked.items() if name in known})

    def _audit(self, visit, tab):
        if visit.amount:
            return self._amount(visit)
        if visit.audits_column:
            return self._columns(visit)
        if visit.view.point is None or visit.view.audit.local_law_144 or visit.lacking:
            return None
        return self._setting(visit, visit.view.point)

    def _amount(self, visit):
        cohort = SimpleNamespace(roles=visit.settings.roles)
        subject = SimpleNamespace(cohort=cohort, column=visit.amount)
        details = amounts._details(visit, visit.amount)
        repeat = Repeat.of_amount(visit.files.table, subject, details)
        return self._study(visit, repeat.study.stated()).audit(**repeat.asked.stated())

    def _columns(self, visit):
        columns = (visit.settings.roles.audited, *visit.compared)
        points = [visit.view.column_point(column.column) for column in columns]
        rules = [point for point, column in zip(points, columns, strict=True) if column.is_score]
        cuts = [
            ColumnCut(column, OperatingPoint(point.threshold or 0.0, costs=point.costs))
            for column, point in zip(columns, points, strict=True)
        ]
        asked = column_keywords(cuts) | parts._details(visit).stated()
        if any(rule.threshold is None for rule in rules):
            if len({(rule.threshold, rule.rate, rule.places) for rule in rules}) > 1:
                return None  # a call has one rate for all of its columns
            asked |= {"threshold": (), "rate": rules[0].rate, "places": rules[0].places}
        record = SimpleNamespace(settings=visit.settings, asked=asked, files=visit.files)
        repeat = Repeat._of_audited_column(record, visit.view.standard)
        if visit.view.standard.needs_outcomes and not visit.settings.roles.label:
            return None  # the page says that it cannot tell, where a call is refused
        return self._study(visit, repeat.study.stated()).audit(**repeat.asked.stated())

    def _monitor(self, visit, tab):
        roles = visit.settings.roles
        standard = visit.view.standard
        if visit.log_files or (standard.needs_outcomes and not roles.label):
            return None
        column = roles.audited
        asked = {"prediction": column.column, "favoured": column.favoured}
        if column.is_score:
            threshold = visit.view.column_point(column.column).threshold
            if threshold is None:  # a call takes no rate
                return None
            asked = {"score": column.column, "threshold": threshold}
            asked["low_is_positive"] = column.low_is_positive
        options = visit.view.monitoring
        asked |= {"period": options.period, "every": options.every, "baseline": options.baseline}
        ignore = tuple(name for name in roles.ignore if name != column.column)
        keywords = _role_keywords(replace(roles, ignore=ignore, use=()))
        study = self._study(visit, vars(visit.source.options) | keywords)
        return study.monitor(**asked, min_change=options.matters, **standard.keywords())


def board(visit):
    """Return the HTML of the card and the grid that Review opens with."""
    review = visit.review
    blocks = []
    if review.pins:
        try:
            screen = first_screen(review)
        except InputError as error:
            return str(error)
        blocks = [screen.card, *screen.grid]
    elif review.amount_pins:
        blocks = [amounts_card(review), amounts_grid(review)]
    return as_html(blocks, Audience(visit.settings.roles.display_names))


def check_reopening(visit):
    """Raise `Fault` unless the saved study reopens to the same board, decision and settings."""
    if visit.awaiting:
        return
    reopened = Visit()
    try:
        saving.reopen(reopened, saving.saved(visit, with_data=True))
    except InputError as error:
        raise Fault(f"the saved study does not reopen: {error}") from None
    comparisons = {
        "board": (board(visit), board(reopened)),
        "decision": (visit.review.decision, reopened.review.decision),
        "settings": (visit.settings, reopened.settings),
        "view": (visit.view, reopened.view),
    }
    for name, (before, after) in comparisons.items():
        if before != after:
            raise Fault(f"the saved study reopens to another {name}: {changes(before, after)}")


def changes(before, after, path=""):
    """Return each field that differs between two nested dataclasses, with both values."""
    if before == after:
        return {}
    if type(before) is not type(after) or not hasattr(before, "__dataclass_fields__"):
        return {path: (before, after)}
    found = {}
    for name in before.__dataclass_fields__:
        found |= changes(getattr(before, name), getattr(after, name), name)
    return found
