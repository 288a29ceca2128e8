"""A finding in words: its one sentence, why it is as sure as it is, and what it calls for."""

import math
from dataclasses import replace

from fairshift.enums import Notion
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Criterion
from fairshift.options import as_flag
from fairshift.render.card import Badge, Card
from fairshift.render.standards import RATE_NAMES, criterion_name, figure
from fairshift.text import (
    Audience,
    Column,
    Group,
    Interval,
    Number,
    Option,
    Part,
    Text,
    as_plain,
    sentences,
)

# A forecast of more people than both of these is no advice that anyone could follow.
_TIMES_OUT_OF_REACH, _PEOPLE_OUT_OF_REACH = 10, 100_000
BADGES = {
    Verdict.MEETS: Badge("Meets", "✓", "good"),
    Verdict.FAILS: Badge("Fails", "✕", "bad"),
    Verdict.CANNOT_TELL: Badge("Cannot tell", "?", "open"),
}
_CAUSES = {
    Cause.COULD_BE_CHANCE: "the estimate misses the target, but the difference is not "
    "statistically significant",
    Cause.TOO_FEW_PEOPLE: "there are too few people to show that it meets the target",
    Cause.ONE_DECISION: "everyone who can be compared gets the same decision",
    Cause.ONE_GROUP: "there are not two groups to compare",
    Cause.GROUP_UNKNOWN: "most people have no {attribute} recorded",
    Cause.MISSING_OUTCOMES: "outcomes are missing, for one decision, one group or all, so the "
    "error rates are not known",
    Cause.RATE_UNDEFINED: "a main group's rate is undefined",
    Cause.SMALL_GROUPS_BEHIND: "the small groups of {attribute} are too small to assess alone, and "
    "together they miss the target",
    Cause.USELESS_MODEL: "equal rates say nothing of this model, as {doubt}",
    Cause.ESTIMATED_GROUPS: "{attribute} is estimated, and the estimates span the target",
    Cause.DOUBT: "{doubt}",
}
_WAYS = {Verdict.MEETS: "meets", Verdict.FAILS: "fails", Verdict.CANNOT_TELL: "cannot be told"}
_UNDEFINED = {
    Notion.PARITY: "the selection rate of {group} cannot be estimated",
    Notion.OPPORTUNITY: "nobody in {group} has the favourable outcome, so it has no such rate",
    Notion.ODDS: "everyone in {group} has the same outcome, so it lacks one error rate",
    Notion.PRECISION: "nobody in {group} is predicted positive, so it has no precision",
}


def badge_of(finding: Finding) -> Badge:
    return BADGES[finding.verdict]


def verdict_word(finding: Finding) -> str:
    return badge_of(finding).word.lower()


def pair_groups(pair: Pair) -> tuple[Group, Group]:
    return Group(pair.attribute, pair.group), Group(pair.attribute, pair.against)


def pair_measure(pair: Pair, criterion: Criterion) -> Text:
    """A figure's name, which always has its two groups."""
    lower, higher = pair_groups(pair)
    if criterion.is_ratio:
        return Text("Impact ratio, {lower} to {higher}", lower=lower, higher=higher)
    rate = RATE_NAMES[pair.metric].lower()
    return Text("Gap in {rate}, {lower} below {higher}", rate=rate, lower=lower, higher=higher)


def interval_text(pair: Pair, criterion: Criterion) -> Text:
    ends = _interval(pair, criterion)
    return Text("{low} to {high}", low=ends.low, high=ends.high)


def _interval(pair: Pair, criterion: Criterion) -> Interval:
    """An end that only just excludes equality has the places to show that it does."""
    estimate, equality = pair.estimate(criterion), 1.0 if criterion.is_ratio else 0.0
    scale, places = (1, 2) if criterion.is_ratio else (100, 1)

    def end(value: float) -> str:
        if math.isnan(value):
            return "any"
        seems_equal = value != equality and round(scale * value, places) == scale * equality
        is_finer = seems_equal and pair.is_beyond_chance
        shown_places = places + 2 if is_finer else places
        return Number(scale * value, f"z.{shown_places}f").written()

    return Interval(end(float(estimate.low)), end(float(estimate.high)))


def figure_text(pair: Pair, criterion: Criterion) -> Text:
    """The pair's ratio or gap, with its interval."""
    value = figure(criterion, float(pair.estimate(criterion).value))
    return Text("{value}{interval}", value=value, interval=_interval(pair, criterion))


def sentence(finding: Finding) -> Text:
    """Return the headline: the verdict, with the lead pair's ratio or gap and no interval.

    The impact ratio is the lower selection rate over the higher. A pair `fails` if it misses the
    target and the difference is statistically significant. Its `minor` names a small group.
    """
    if finding.cause:
        return Text("Cannot tell: {cause}.", cause=_cause(finding))
    criterion, pair = finding.criterion, finding.lead
    template = (
        "{word} {standard}, on estimated groups" if finding.estimated else "{word} {standard}"
    )
    verdict = Text(template, word=badge_of(finding).word, standard=criterion_name(criterion))
    if pair is None:
        return Text("{verdict}.", verdict=verdict)
    lower, higher = pair_groups(pair)
    template = "{verdict}: the {rate} of {lower} is {value} below that of {higher}{caveat}."
    if criterion.is_ratio:
        template = "{verdict}: the impact ratio of {lower} to {higher} is {value}{caveat}."
    caveat = ""
    if pair.minor and pair.fails:
        caveat = ", which rests on a small group"
    elif pair.is_beyond_chance and not pair.fails:  # some read only the headline
        caveat = ", a statistically significant difference"
    return Text(
        template,
        verdict=verdict,
        rate=RATE_NAMES[pair.metric].lower(),
        lower=lower,
        higher=higher,
        value=figure(criterion, float(pair.estimate(criterion).value)),
        caveat=caveat,
    )


def verdict_sentence(finding: Finding) -> str:
    """It names a flag, since a program that reads it has no card."""
    return as_plain(sentence(finding), Audience(spell=as_flag))


def worded(finding: Finding, card: Card) -> Finding:
    """With its sentence, and what else its card says as notes, for a program that sees no card."""
    notes = [f"{card.banner.badge.word}: {as_plain(card.banner.name)}"] if card.banner else []
    if not finding.cause and card.reason:  # a cause is in the sentence
        notes.append(as_plain(card.reason))
    notes += [f"{heading}: {as_plain(fact)}" for heading, fact in card.facts]
    return replace(finding, sentence=verdict_sentence(finding), notes=tuple(notes))


def reason(finding: Finding) -> Part:
    """How sure the verdict is, and what could change it."""
    pair = finding.lead
    if finding.cause:
        return Text("Why: {cause}.", cause=_cause(finding))
    if pair is None:
        return ""
    ends = pair.estimate(finding.criterion)
    ends_miss = finding.criterion.is_missed_by([ends.low, ends.high])
    if finding.verdict is Verdict.FAILS:
        if pair.minor is None and ends_miss.all():
            return "The difference is statistically significant."
        if pair.minor is None:
            return sentences(
                "The difference is statistically significant.",
                "Its true size may be within the target.",
            )
        return Text(
            "The difference is statistically significant, but rests on {group}, a small group "
            "(under 2% of the people, or under 30).",
            group=Group(pair.attribute, pair.minor),
        )
    said = "Within the target, with no statistically significant difference."
    if pair.is_beyond_chance:
        said = "Within the target, but a statistically significant difference remains."
    return sentences(said, "The 95% CI reaches past the target." if ends_miss.any() else "")


def _cause(finding: Finding) -> Text:
    assert finding.cause is not None
    if finding.cause is Cause.DIRECTION_UNKNOWN:
        assumed, otherwise = (_WAYS[each] for each in finding.either_way)
        return Text(
            "it was not said which outcome is favourable{flag}. As assumed it {assumed}, and the "
            "other way round it {otherwise}",
            flag=Option("favourable"),
            assumed=assumed,
            otherwise=otherwise,
        )
    if finding.cause is Cause.ESTIMATED_GROUPS and finding.is_excusable:
        template = "the estimates are within the target, but {attribute} is only estimated"
        return Text(template, attribute=Column(finding.about))
    if finding.cause is Cause.TOO_FEW_PEOPLE and finding.thinnest:
        return _too_few(finding, Group(*finding.thinnest))
    if finding.cause is Cause.RATE_UNDEFINED and finding.thinnest:
        return Text(_UNDEFINED[finding.criterion.notion], group=Group(*finding.thinnest))
    if finding.cause is Cause.COULD_BE_CHANCE and finding.thinnest:
        template = "{cause}; the rate of {group} rests on too few people"
        return Text(template, cause=_CAUSES[finding.cause], group=Group(*finding.thinnest))
    doubt = finding.doubt.why if finding.doubt else ""
    return Text(_CAUSES[finding.cause], attribute=Column(finding.about), doubt=doubt)


def _too_few(finding: Finding, group: Group) -> Text:
    """It says which side of the target the estimate is on, and whose rate is too unsure."""
    if is_on_the_line(finding):
        return Text("the estimate is within the target, but too close to it to be sure")
    template = "the estimate is within the target, but the rate of {group} rests on too few people"
    if finding.lead is None:
        template = "the rate of {group} rests on too few people"
    cause = Text(template, group=group)
    if not finding.people_needed:
        return cause
    template = "{cause}; about {needed:,} people in all would settle it"
    return Text(template, cause=cause, needed=finding.people_needed)


def is_on_the_line(finding: Finding) -> bool:
    """Whether no number of people that could be had would settle it."""
    needed, pair = finding.people_needed, finding.lead
    if not (finding.cause is Cause.TOO_FEW_PEOPLE and needed and pair):
        return False
    return needed > max(_TIMES_OUT_OF_REACH * sum(pair.people), _PEOPLE_OUT_OF_REACH)


def has_real_gap(finding: Finding) -> bool:
    """Whether the leading pair's interval rules out equality."""
    low, high = finding.interval
    return high < 1 or low > 1


def next_step(finding: Finding, if_it_fails: Part) -> Part:
    """What a verdict calls for. The remedy for a failure depends on what the table allows."""
    if finding.verdict is Verdict.FAILS:
        return if_it_fails
    if finding.cause is Cause.DIRECTION_UNKNOWN:
        return Text("Say which outcome people want{flag}.", flag=Option("favourable"))
    if finding.doubt and finding.doubt.remedy:
        return finding.doubt.remedy
    if finding.estimated:
        return "Check it on people whose group is recorded, even if they are only a sample."
    if is_on_the_line(finding):
        return Text("Do not take this for a pass. {remedy}", remedy=if_it_fails)
    if finding.cause in (Cause.COULD_BE_CHANCE, Cause.TOO_FEW_PEOPLE):
        return "Do not take this for a pass. Add more people, such as another year's."
    if finding.cause is Cause.MISSING_OUTCOMES:
        return "Record outcomes for the selected and the refused alike, or compare selection rates."
    if finding.cause is Cause.RATE_UNDEFINED:
        return "Do not take this for a pass. See how that group fares by the other notions."
    if finding.cause:
        return "Do not take this for a pass. Resolve the cause above, and run it again."
    if has_real_gap(finding):
        return if_it_fails
    if finding.too_small or finding.others:
        return "Keep an eye on the other groups named above, and check again as people are added."
    return "Check again when the process or the people change."


def audit_advice(finding: Finding, has_labels: bool, is_like_for_like: bool) -> Part:
    if is_like_for_like and has_labels:
        remedy = "Look for a fairer way to decide."
    elif is_like_for_like:
        remedy = "Review how these decisions are made."
    elif has_labels:
        remedy = "Compare people who are alike{within}, and look for a fairer way to decide."
    else:
        remedy = "Compare people who are alike{within}, and review how these decisions are made."
    return next_step(finding, Text(remedy, within=Option("within")))


def shortfall_sentence(finding: Finding) -> Text:
    """For selection rates, since only there is the shortfall a number of decisions owed."""
    pair = finding.lead
    if pair is None or finding.notion is not Notion.PARITY or not round(pair.shortfall):
        return Text()
    lower, higher = pair_groups(pair)
    return Text(
        "Shortfall: at the selection rate of {higher}, {more:,} more of the {people:,} people in "
        "{lower} would be selected.",
        higher=higher,
        lower=lower,
        more=round(pair.shortfall),
        people=pair.people[0],
    )


def group_marks(finding: Finding) -> dict[tuple[str, str | None], Part]:
    """Return, for a table of groups, what is said of each that misses the target."""
    marks: dict[tuple[str, str | None], Part] = {
        (each.attribute, each.group): "misses the target; too few people"
        for each in finding.too_small
    }
    for pair in filter(None, (finding.lead, *finding.others)):
        if not pair.misses:
            continue
        mark: Part = "misses the target; not significant"
        if finding.either_way:
            mark = "misses the target, as assumed"
        elif pair.fails:
            mark = "FAILS"
        if pair.attribute == finding.attribute and pair.against != finding.against:
            mark = Text("{mark} against {other}", mark=mark, other=pair_groups(pair)[1])
        marks[pair.attribute, pair.group] = mark
    return marks
