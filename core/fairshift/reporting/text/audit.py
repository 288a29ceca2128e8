"""An audit, in sentences."""

import math

from fairshift.analyses.audit.analysis import Audit, ScoredRows
from fairshift.analyses.audit.by_group import LawSummary, Within
from fairshift.analyses.audit.causes import ThreeModels
from fairshift.analyses.audit.individuals import Person, SimilarPeople
from fairshift.analyses.audit.proxies import Proxies
from fairshift.analyses.audit.quality import Cheapest
from fairshift.analyses.tradeoff.path_metrics import extremes
from fairshift.metrics.counts import Counts, Tally
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import listed, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.formats import in_100, quoted_group
from fairshift.reporting.text.tradeoff import point_label, scoring, who_gets
from fairshift.tables.labels import Outcome

CALIBRATION = (
    f"Each point is a band of scores. A band with under {LEAST_GROUP} of a group's people is left "
    "out, so a line can stop short of the highest scores."
)
LIMITS = (
    "Only recorded attributes can be checked. Every figure takes the labels as the truth, "
    "though they may record past bias. And no figure says whether this should be predicted at all."
)


def subject_name(subject: ScoredRows) -> str:
    if subject.model is not None:
        result, point = subject.model
        return f"the model at {point_label(result.frontier.points[point])}"
    audited = subject.cohort.roles.audited
    return (
        f"the {'scores' if subject.has_scores else 'decisions'} in "
        f"{quoted(audited and audited.column)}"
    )


def source(audit: Audit) -> str:
    subject = audit.subject
    cut = f" A score of {audit.threshold:g} or more is positive." if subject.has_scores else ""
    if (costs := audit.operating_point.costs) and subject.has_labels:
        cost = formats.amount(costs.per_thousand(audit.counts.everyone))
        cut += f" The errors cost {cost} for each 1,000 people."
    rows = f"Figures come from all {len(subject.rows):,} rows, with 95% intervals."
    return (
        f"Auditing {subject_name(subject)}.{cut} "
        f"{scoring(subject.model[0].split) if subject.model else rows}"
    )


def headline(audit: Audit) -> str:
    overall = float(audit.counts.estimate(Metric.FAVOURABLE_RATE).value)
    who = who_gets(extremes(audit.counts), overall)
    decision = quoted(audit.subject.cohort.outcome.favourable_name)
    ratio = formats.decimal(audit.counts.estimate(Metric.IMPACT_RATIO).value, 2)
    fairness = f" The impact ratio is {ratio}." if audit.counts.breakdowns else ""
    return f"{who} get the favourable decision, {decision}.{fairness}"


def quality(everyone: Tally, outcome: Outcome) -> str:
    accuracy, recall = (float(everyone.rate(f).value) for f in (Metric.ACCURACY, Metric.RECALL))
    found = (
        ""
        if math.isnan(recall)
        else f" It finds {in_100(recall)} of those who really are {quoted(outcome.positive_name)}."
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


def like_for_like(within: Within) -> list[str]:
    sentences = []
    for each in within.comparisons:
        overall, inside = each.gaps.overall, each.gaps.within
        pair = (
            f"{quoted_group(each.attribute, each.group)} against "
            f"{quoted_group(each.attribute, each.reference)}"
        )
        if math.isnan(inside.value):
            sentences.append(f"{pair}: no level of {quoted(within.column)} holds both.")
            continue
        verdict = "A gap remains" if inside.excludes_zero else "No gap beyond chance remains"
        if each.gaps.reverses:
            verdict = "The gap reverses" + (
                "" if inside.excludes_zero else ", and is within chance"
            )
        sentences.append(
            f"{pair}: {formats.points_with_interval(overall)} points overall, and "
            f"{formats.points_with_interval(inside)} within {quoted(within.column)}. {verdict}."
        )
    return sentences


def law_note(summary: LawSummary, high_is_wanted: bool) -> str:
    rate = "The rate is the share who got the favourable decision."
    if summary.median is not None:
        side = "above" if high_is_wanted else "below, since a low score is favourable,"
        rate = f"The rate is the share who scored {side} the overall median of {summary.median:g}."
    unknown = ", ".join(f"{count:,} by {name}" for name, count in summary.unknown.items())
    return (
        f"{rate} People with no group recorded: {unknown}. A group under 2% is marked, and is not "
        "the reference. This is no substitute for the independent audit that Local Law 144 "
        "requires."
    )


def three_models(models: ThreeModels) -> str:
    reading, without, constrained = (
        formats.decimal(counts.estimate(Metric.IMPACT_RATIO).value, 2)
        for counts in (models.with_protected, models.without, models.constrained)
    )
    return (
        f"The impact ratio is {reading} for a model that reads the protected columns, {without} "
        f"with them dropped, and {constrained} at the strictest constraint."
    )


def proxies(found: Proxies) -> str:
    strong = [column for column, auc in found.by_column.items() if auc >= 0.6][:3]
    names = (
        f"The strongest {'proxies are' if len(strong) > 1 else 'proxy is'} {listed(strong)}."
        if strong
        else "No single column is a strong proxy."
    )
    return (
        f"Together the other columns tell {quoted(found.attribute)} with a held-out AUC of "
        f"{found.together:.2f}, where 0.5 is chance. {names}"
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
        f"most like them, going by the features alone.{sample}"
    )


def person(found: Person, outcome: Outcome) -> str:
    decision = outcome.positive_name if found.positive else outcome.negative_name
    return f"Row {found.row.index[0]} scores {found.score:.3f}, and is decided {quoted(decision)}."
