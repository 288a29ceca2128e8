"""An audit, in sentences."""

import math

import numpy as np

from fairshift.analyses.audit.analysis import Audit, ScoredRows
from fairshift.analyses.audit.by_group import LawSummary
from fairshift.analyses.audit.individuals import SimilarPeople
from fairshift.analyses.audit.person import Person
from fairshift.analyses.audit.quality import Cheapest
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.tally import Tally
from fairshift.notices import listed, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.costs import cost_text
from fairshift.reporting.text.finding import evidence, names, verdict
from fairshift.reporting.text.formats import in_100
from fairshift.reporting.text.tradeoff import aim, scoring
from fairshift.tables.labels import Outcome

CALIBRATION = (
    f"Each point is a band of scores. A band with under {LEAST_GROUP} of a group's people is left "
    "out, so a line can stop short of the highest scores."
)
GROUP_KEY = (
    "The adverse ratio is how many times as often a group gets the unfavourable decision as the "
    "reference. The exact p is the chance of so wide a gap if there were none. The shortfall "
    "is how many more people would be favoured at the reference's rate."
)
LIMITS = (
    "Only recorded attributes can be checked. Every figure takes the labels as the truth, "
    "though they may record past bias. And no figure says whether this should be predicted at all."
)


def subject_name(subject: ScoredRows) -> str:
    if subject.model is not None:
        result, point = subject.model
        return f"our own model, {aim(result.frontier.points[point])}"
    audited = subject.cohort.roles.audited
    return (
        f"the {'scores' if subject.has_scores else 'decisions'} in "
        f"{quoted(audited and audited.column)}"
    )


def source(audit: Audit) -> str:
    """Whose figures these are, how they were read, and on which rows."""
    subject, outcome = audit.subject, audit.subject.cohort.outcome
    parts = [f"Auditing {subject_name(subject)}."]
    if subject.has_scores:
        cut = (
            f"of {audit.threshold:g} or more"
            if subject.own.sign > 0
            else f"under {audit.threshold:g}"
        )
        parts.append(f"A score {cut} counts as {quoted(outcome.positive_name)}.")
    if subject.model:
        parts.append(scoring(subject.model[0].split))
    else:
        truth = quoted(outcome.column) if subject.has_labels else "not recorded"
        parts.append(
            f"True outcomes are {'in ' * subject.has_labels}{truth}. Figures are for all "
            f"{subject.people.headcount:,} people, with 95% intervals."
        )
    if (costs := audit.operating_point.costs) and subject.has_labels:
        cost = cost_text(audit.counts.everyone, costs)
        parts.append(f"The errors cost {cost} for each 1,000 people.")
    return " ".join(parts)


def headline(audit: Audit, finding: Finding) -> str:
    subject, audited = audit.subject, audit.subject.cohort.roles.audited
    whose = "Under our model" if subject.model else f"By {quoted(audited and audited.column)}"
    shown = evidence(finding, audit.counts, subject.decided, subject.cohort.outcome)
    return f"{verdict(finding)} {whose}, {shown}"


def crossing(crossed: Finding) -> list[str]:
    """Each attribute can pass alone while the people who are in two low groups do not."""
    if not (crossed.lead and crossed.lead.fails):
        return []
    low, high = names(crossed.lead)
    return [f"But with the attributes crossed, {low} fails against {high}."]


def quality(everyone: Tally, outcome: Outcome) -> str:
    accuracy, recall = (float(everyone.rate(f).value) for f in (Metric.ACCURACY, Metric.RECALL))
    found = (
        ""
        if math.isnan(recall)
        else f" It finds {in_100(recall)} of those who turn out {quoted(outcome.positive_name)}."
    )
    return (
        f"It is right {formats.percent(accuracy)} of the time, against "
        f"{formats.percent(everyone.accuracy_at_random())} from picking as many at random.{found}"
    )


def cheapest(found: Cheapest) -> str:
    return (
        f"The cheapest threshold is {found.threshold:g}: the errors cost {found.cost:,.6g} "
        f"there, and {found.cost_now:,.6g} now. It was found on these same rows, which flatters it "
        "a little."
    )


def chance(counts: Counts, has_labels: bool) -> list[str]:
    """Whether each attribute's gaps are more than chance."""
    gaps = (Metric.PARITY_GAP, Metric.OPPORTUNITY_GAP, Metric.ODDS_GAP)[: 3 if has_labels else 1]
    sentences = []
    for part in counts.breakdowns:
        verdicts = []
        for metric in gaps:
            gap = counts.only(part).estimate(metric)
            verdict = "more than chance" if gap.excludes_zero else "which could be chance"
            verdict = "for want of rows" if math.isnan(gap.value) else verdict
            verdicts.append(
                f"{metric.label.lower()} {formats.with_interval(metric, gap)}, {verdict}"
            )
        sentences.append(f"By {part.attribute}: {'; '.join(verdicts)}.")
    return sentences


def law_note(summary: LawSummary, high_is_wanted: bool) -> str:
    rate = "The rate is the share who got the favourable decision."
    if summary.median is not None:
        side = "above" if high_is_wanted else "below, since a low score is favourable,"
        rate = f"The rate is the share who scored {side} the overall median of {summary.median:g}."
        if not any(row.selected for row in summary.rows):
            rate += " Over half have that best score, so nobody is past it and no ratio is defined."
    unknown = ", ".join(f"{count:,} by {name}" for name, count in summary.unknown.items())
    return (
        f"{rate} People with no group recorded: {unknown}. A group under 2% is marked, and is not "
        "the reference. This is no substitute for the independent audit that Local Law 144 "
        "requires."
    )


def similar(people: SimilarPeople, audited_rows: int) -> str:
    found = people.found
    sample = ""
    if found.differing.size < audited_rows:
        sample = (
            f" That is from a sample of {found.differing.size:,}, matched among {found.searched:,}."
        )
    return (
        f"{in_100(float(found.differing.value))} people get another decision than the person "
        f"most like them, going by the other columns alone.{sample}"
    )


def person(found: Person, outcome: Outcome) -> str:
    row = f"Row {found.row.index[0]}"
    if found.positive is None:
        return f"{row} has no decision."
    decision = quoted(outcome.positive_name if found.positive else outcome.negative_name)
    score = "" if math.isnan(found.score) else f" scores {found.score:.4g}, and"
    sentences = [f"{row}{score} gets {decision}."]
    against = [
        c for c in sorted(found.drivers, key=found.drivers.__getitem__) if found.drivers[c] < 0
    ]
    if against and found.positive != outcome.favourable_is_positive:
        sentences.append(f"What counts most against them: {listed(against[:3])}.")
    if found.was_fitted:
        sentences.append("Our model learnt from this row, so its score may be too sure.")
    if near := len(found.neighbours):
        same = int(np.sum(found.neighbours_positive == found.positive))
        sentences.append(f"The same goes for {same} of the {near} most similar people.")
    return " ".join(sentences)
