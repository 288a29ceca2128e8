"""What the Trade-off page's two sliders, with their boxes and buttons, do to the visit."""

from dataclasses import replace
from functools import partial

from fairshift.frontend import OperatingPoint, SettingResult, typed_cutoff, typed_number
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.scrubber import EndButton, Position

_GO_PAST = "Go past 0"
_WHY_GO_PAST = "Even at c = 0, equal average scores can still leave a gap in rates."
_WHAT_LIES_PAST = "Past c = 0 the model closes the gap in rates that equal average scores leave."
_CANNOT_GO_PAST = "On this table, no stricter model is of any use."


def path_position(visit: Visit, setting: SettingResult) -> Position:
    """Return the slider along the frontier, at the selected model."""

    def select_point(index: float) -> None:
        visit.select(point=int(index), has_searched=False)

    def fit_typed_c(text: str) -> None:
        visit.adjust(exact_c=typed_number(text, "c"))

    def search_for_target() -> None:
        # With a loss of accuracy stated, a search would not be for the target.
        visit.select(search=replace(visit.view.search, max_accuracy_loss=None))
        visit.wants_search = True

    if not setting.analysis.settings.learner.has_c:
        return Position(setting.index, select_point, on_search=search_for_target)
    button = _past_zero_button(visit, setting)
    return Position(setting.index, select_point, fit_typed_c, search_for_target, button)


def _past_zero_button(visit: Visit, setting: SettingResult) -> EndButton:
    """Return the button that extends the slider past c = 0, or that takes the extension away."""
    tradeoff = setting.analysis
    if not tradeoff.can_go_past_zero:
        return EndButton(_GO_PAST, _CANNOT_GO_PAST)
    same_model = tradeoff.point_after_switching(setting.index)
    if tradeoff.settings.close_gap:
        return EndButton(
            "Stop at 0", _WHAT_LIES_PAST, partial(visit.go_past_zero, False, same_model)
        )
    return EndButton(_GO_PAST, _WHY_GO_PAST, partial(visit.go_past_zero, True, same_model))


def cutoff_position(visit: Visit, setting: SettingResult) -> Position:
    """Return the slider of the threshold, the selection rate or the places."""
    tradeoff = setting.analysis
    point = tradeoff.settings.operating_point

    def move(value: float) -> None:
        operate_at(visit, setting, point.moved_to(value, tradeoff.applicants))

    def move_to_typed(text: str) -> None:
        operate_at(visit, setting, typed_cutoff(point, text))

    return Position(tradeoff.frontier.cutoff.value, move, move_to_typed)


def operate_at(visit: Visit, shown: SettingResult | None, point: OperatingPoint) -> None:
    """Set the operating point, and stay at the model that is shown."""
    if shown and visit.view.point is None:  # or the page would open at another value of c
        visit.select(point=shown.index)
    visit.operate_at(point)
