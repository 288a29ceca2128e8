"""A study file's content, and a link's, in version 4: typed texts, and a review's own standard."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, JsonValue

from fairshift.metrics import comparison
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.storage.envelope import Stored, restored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v2 import study as v2
from fairshift.storage.v3 import study as v3
from fairshift.storage.v4.model import Model
from fairshift.storage.v4.old_prose import OldProse, column_names
from fairshift.storage.v4.text import StoredText
from fairshift.text import Group


class Standard(Stored):
    notion: Literal["parity", "opportunity", "odds", "precision"] = "parity"
    min_impact_ratio: float | None = None
    max_gap: float | None = None


class Roles(v2.Roles):
    use: tuple[str, ...] = ()
    selected: str | None = None


class Settings(v3.Settings):
    roles: Roles


class Outcome(v2.CalledOutcome):
    is_assumed: bool = False
    rare: tuple[str, ...] = ()


class Search(Stored):
    min_precision: float | None = None
    min_recall: float | None = None
    max_accuracy_loss: float | None = None


class View(Stored):
    """`audit` has options by their public keywords."""

    point: int | None = None
    shows: Literal["figures", "inside", "person"] = "figures"
    quality: v1.Quality = "accuracy"
    fairness: v1.Fairness | None = None
    audits_column: bool = True
    column_points: tuple[v3.ColumnPoint, ...] = ()
    compared: tuple[v2.AuditedColumn, ...] = ()
    audit: dict[str, JsonValue] = Field(default={})
    standard: Standard = Standard()
    overlay: bool = False
    search: Search = Search()
    has_searched: bool = False
    seeking: v3.Seeking = v3.Seeking()
    monitoring: v2.Monitoring = v2.Monitoring()
    period: str | None = None


class GroupCells(v2.GroupCells):
    """Its keys are those of version 3."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    is_main: bool = Field(default=False, alias="steers")
    weighted: tuple[float, ...] = ()
    error_costs: tuple[float, ...] = Field(default=(), alias="money")


class Doubt(Stored):
    why: StoredText
    remedy: StoredText = ()


class Reading(Stored):
    doubt: Doubt
    groups: tuple[GroupCells, ...]
    must_pass: bool = False


class Doubts(Stored):
    always: Doubt | None = None
    readings: tuple[Reading, ...] = ()
    listed: tuple[float, Doubt] | None = None
    by_outcomes: Doubt | None = None
    is_assumed: bool = False


class PathStep(v3.PathStep):
    turned: StoredText = ()  # type: ignore[assignment]
    groups: tuple[GroupCells, ...]  # type: ignore[assignment]
    doubts: Doubts = Doubts()


class PinRecord(v3.PinRecord):
    settings: Settings
    baseline: Settings | None
    outcome: Outcome
    own_words: Outcome | None = None
    groups: tuple[GroupCells, ...]  # type: ignore[assignment]
    cautions: tuple[StoredText, ...]  # type: ignore[assignment]
    notes: tuple[StoredText, ...] = ()  # type: ignore[assignment]
    is_refit: bool = False
    path: tuple[PathStep, ...] = ()
    doubt: str = Field(default="", exclude=True)  # it became `doubts.always`
    doubts: Doubts = Doubts()
    found_for: Standard | None = None


class Pin(v3.Pin):
    record: PinRecord
    model: Model | None
    today: PinRecord | None = None


class Section(Stored):
    title: StoredText
    sha256: str
    sentences: tuple[StoredText, ...]
    table: tuple[tuple[StoredText, ...], ...] = ()
    command: str = ""
    kind: Literal[
        "proxies",
        "like_for_like",
        "local_law_144",
        "scores",
        "challengers",
        "stages",
        "shift",
        "shift_fairness",
        "alternatives",
        "search",
        "amounts",
        "other",
    ] = "other"
    subject: str = ""
    pin: str | None = None


class GroupMean(Stored):
    name: str | None
    index: int = Field(ge=0)
    mean: float
    people: int
    is_worse_off: bool


class LeadingGap(Stored):
    attribute: str
    groups: tuple[GroupMean, GroupMean]
    is_like_for_like: bool
    value: float | None
    interval: tuple[float, float] | None
    mean_gap: float | None


class AmountSummary(Stored):
    amount: StoredText
    line: float = Field(gt=0, lt=1)
    verdict: Literal["meets", "fails", "cannot_tell"]
    subject: StoredText
    reason: StoredText
    facts: tuple[tuple[str, StoredText], ...]
    next_step: StoredText
    gap: LeadingGap | None


class AmountPin(Stored):
    name: str
    made_with: str
    file: v1.FileMark
    summary: AmountSummary
    is_raised: bool
    cost: float | None
    people_raised: int | None
    wide_categories: int
    categories: int
    settings: StoredText
    cautions: tuple[StoredText, ...]
    command: str


class Link(Stored):
    version: Literal[4]
    settings: Settings
    view: View


class Study(v3.Study):
    """`standard` and `costs` are the review's. The view has the other pages' standard."""

    settings: Settings
    view: View  # type: ignore[assignment]
    pins: list[Pin] = Field(default=[], max_length=12)  # type: ignore[assignment]
    findings: tuple[Section, ...] = ()  # type: ignore[assignment]
    standard: Standard = Standard()
    costs: v1.Costs | None = None
    amount_pins: tuple[AmountPin, ...] = Field(default=(), max_length=12)


def migrated_study(old: v3.Study) -> Study:
    """Its pins were held to the view's target for the impact ratio, and still are."""
    content = old.model_dump()
    prose = _old_prose(content)
    content["findings"] = [prose.section(section) for section in content["findings"]]
    for pin in content["pins"]:
        for record in filter(None, (pin["record"], pin["today"])):
            record |= prose.record(record)
            del record["doubt"]
        if pin["model"]:
            _name_what_it_reads(pin["record"], pin["model"])
    content["view"] = _view(old.view, old.settings)
    content["standard"] = {"min_impact_ratio": _unless_usual(old.view.target)}
    return Study.model_validate(content)


def migrated_link(old: v3.Link) -> Link:
    settings = Settings.model_validate(old.settings.model_dump())
    return Link(version=4, settings=settings, view=_view(old.view, old.settings))


def _old_prose(content: dict[str, Any]) -> OldProse:
    """Return a reader of an old study's sentences, which knows its columns and its pins' groups."""
    groups: list[Group] = []
    small: set[Group] = set()
    for pin in content["pins"]:
        for record in filter(None, (pin["record"], pin["today"])):
            stored_cells = map(GroupCells.model_validate, record["groups"])
            cells = tuple(restored(comparison.GroupCells, each) for each in stored_cells)
            groups += [Group(each.attribute, each.group) for each in cells[1:]]
            if cells:  # a pin with none is refused when it is restored
                process = comparison.Process("", cells, favourable_is_positive=True)
                small |= too_small_to_name(process.counts)
    return OldProse(column_names(content), groups, small)


def _name_what_it_reads(record: dict[str, Any], model: dict[str, Any]) -> None:
    """Its model read every column as it stood, and a refit or a repeat must too."""
    for settings in filter(None, (record["settings"], record["baseline"])):
        roles = settings["roles"]
        own = (*roles["protected"], (roles["today"] or {}).get("column"))
        roles["use"] = [each["column"] for each in model["columns"] if each["column"] not in own]


def _view(old: v3.View, settings: v3.Settings) -> View:
    """The notion, the target and the search's goal were three things, and become one standard."""
    goal = old.goal
    standard: dict[str, Any] = {"notion": settings.notion}
    standard["min_impact_ratio"] = _unless_usual(old.target)
    if goal.metric == "impact_ratio":
        if settings.notion != "parity":  # it was still held to the ratio
            standard["min_impact_ratio"] = old.target
    elif goal.level is not None:
        standard |= {"notion": goal.metric.removesuffix("_gap"), "max_gap": goal.level}
    search = Search(
        min_precision=goal.precision,
        min_recall=goal.recall,
        max_accuracy_loss=goal.accuracy_loss if goal.level is None else None,
    )
    kept = old.model_dump(exclude={"target", "goal", "monitors_target"})
    return View.model_validate(kept | {"standard": standard, "search": search})


def _unless_usual(ratio: float) -> float | None:
    return None if ratio == 0.8 else ratio
