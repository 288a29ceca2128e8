"""A recheck's card, tables and chart."""

from dataclasses import replace

import numpy as np

from fairshift.cohort.doubts import misreading
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict
from fairshift.metrics.rates import Estimate
from fairshift.questions.recheck.analysis import Change, CheckedPin, Recheck
from fairshift.questions.recheck.changes import Figure
from fairshift.questions.recheck.doubts import group_sizes, main_groups
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Caution, Cells, Charts, Heading, Sheet
from fairshift.render.card import Card
from fairshift.render.comparison import WITHIN_NOISE, change_text, comparison_chart
from fairshift.render.finding import badge_of, pair_measure, reason, verdict_word
from fairshift.render.finding_card import finding_card, verdict_chip
from fairshift.render.scene import Chart
from fairshift.render.sheets import audit_figures, groups_for_reading
from fairshift.render.standards import criterion_title
from fairshift.text import Name, Part, Text, file_label, joined, listed, sentences

_NOTHING_CHOSEN = Doubt(
    Text("the review has several pins, and none is chosen"),
    Text("Choose one on the Review page, and save the study."),
)
_NOT_SCORED = Doubt(
    Text("the chosen pin cannot be scored on this table"),
    Text("Give a table that has what the pin needs."),
)
_RULE = (
    "Judged as real decisions are, which is less strict than for a model under trial. The "
    "threshold is the signed one, and nothing was refitted."
)
_CHANGES_KEY = Text(
    "A change is new minus signed, in pp for a rate or a gap. {mark} means not statistically "
    "significant. The two samples are independent, and the 95% CIs are corrected for the number of "
    "changes. A figure that either lacks the outcomes for is left out.",
    mark=WITHIN_NOISE,
)


def _open_finding(recheck: Recheck, doubt: Doubt) -> Finding:
    """Return "cannot tell", for a doubt that leaves no decisions to judge."""
    criterion = recheck.review.standard.main
    return Finding(
        Verdict.CANNOT_TELL,
        criterion.target,
        cause=Cause.DOUBT,
        doubt=doubt,
        notion=criterion.notion,
        is_ratio=criterion.is_ratio,
    )


def pin_finding(recheck: Recheck, name: str) -> Finding:
    """Return one pin's finding on the new rows, by the review's standard."""
    if name in recheck.unscored:
        return _open_finding(recheck, Doubt(Text("the pin cannot be scored on this table")))
    return recheck.checked[name].new.finding(recheck.review.standard)


def overall_finding(recheck: Recheck) -> Finding:
    """Return the finding that sets the exit status: that of the chosen pin, or of the only one."""
    if recheck.deciding is None:
        return _open_finding(recheck, _NOTHING_CHOSEN)
    if recheck.deciding in recheck.unscored:
        return _open_finding(recheck, _NOT_SCORED)
    return pin_finding(recheck, recheck.deciding)


def recheck_card(recheck: Recheck) -> Card:
    """Return the deciding pin's card or, with none, one that says why there is no verdict."""
    if recheck.deciding in recheck.checked:
        return pin_card(recheck, recheck.lead)
    finding = overall_finding(recheck)
    assert finding.doubt is not None
    card = Card(
        badge_of(finding),
        criterion_title(finding.criterion),
        reason(finding),
        subject=Text("New data: {file}", file=file_label(recheck.file)),
        next_step=finding.doubt.remedy,
    )
    chips = [verdict_chip(Name(name), pin_finding(recheck, name)) for name in recheck.checked]
    return card.with_chips("On the new data", chips)


def pin_card(recheck: Recheck, pin: CheckedPin) -> Card:
    record = pin.record
    finding = pin_finding(recheck, record.name)
    subject = Text(
        "{pin} on {file}, {people:,} people",
        pin=Name(record.name),
        file=file_label(recheck.file),
        people=int(pin.new.counts.everyone.n),
    )
    card = finding_card(
        finding, pin.new.counts, record.decided, record.outcome, subject, _next_step(finding)
    )
    # A failure keeps its verdict whatever the doubts, and the reader must still hear of them.
    doubts = filter(None, (misreading(pin.audit.notices), *pin.doubts))
    unsaid = [doubt.why for doubt in doubts if doubt is not finding.doubt]
    signed = badge_of(pin.signed.finding(recheck.review.standard))
    return card.with_facts(
        ("When signed", Text("{verdict}.", verdict=signed.word)),
        ("Significant changes", _significant_changes(recheck.changes[record.name], pin)),
        ("Caution", Text("Also, {why}.", why=joined(unsaid, "; ")) if unsaid else ""),
        ("New groups", _new_groups(pin)),
        ("Rule", _RULE),
        ("Note", _population_note(pin)),
    )


def _next_step(finding: Finding) -> Part:
    if finding.verdict is Verdict.MEETS:
        return ""
    if finding.verdict is Verdict.FAILS:
        return "Reopen the review, and look for a setting that meets the standard on these people."
    if finding.cause is Cause.MISSING_OUTCOMES:
        return "Check again when the table has these people's outcomes."
    if finding.lacks_only_numbers:
        return "Check again with more people."
    return finding.doubt.remedy if finding.doubt else ""


def _significant_changes(changes: list[Change], pin: CheckedPin) -> Text:
    lines = []
    for figure, estimate in changes:
        if estimate.excludes_zero:
            signed, new = _signed_and_new(figure, pin)
            template = "{figure}: {signed} → {new}."
            lines.append(Text(template, figure=_figure_name(figure), signed=signed, new=new))
    return sentences(*lines) if lines else Text("None is statistically significant.")


def _new_groups(pin: CheckedPin) -> Text:
    signed = group_sizes(pin.signed.counts)
    added = [group for group in main_groups(pin.new.counts) if group not in signed]
    if not added:
        return Text()
    return Text("Judged now, but not in the review: {groups}.", groups=listed(Text.of, added))


def _population_note(pin: CheckedPin) -> str:
    if pin.record.point and pin.record.settings.roles.marks_new:
        return "The signed figures are for the rows that were marked as new. These are for all."
    return ""


def _figure_name(figure: Figure) -> Part:
    if figure.pair and figure.criterion:
        return pair_measure(figure.pair, figure.criterion)
    return figure.metric.label


def _signed_and_new(figure: Figure, pin: CheckedPin) -> tuple[str, str]:
    signed = figure.estimate(pin.signed.counts).value
    new = figure.estimate(pin.new.counts).value
    return formats.brief(figure.metric, signed), formats.brief(figure.metric, new)


def unscored_blocks(recheck: Recheck) -> list[Block]:
    """Return why each pin that could not be scored was not."""
    return [
        Caution(Text("Not scored: {pin}.", pin=Name(name)), error.message)
        for name, error in recheck.unscored.items()
    ]


def change_blocks(recheck: Recheck) -> list[Block]:
    """Return each pin's signed and new figures, the leading pin first, and then the pins paired."""
    lead = recheck.lead
    blocks: list[Block] = []
    for pin in (lead, *(each for each in recheck.checked.values() if each is not lead)):
        name = pin.record.name
        template = "{pin} (chosen)" if name == recheck.review.decision.chosen else "{pin}"
        blocks += [Heading(Text(template, pin=Name(name))), _changes_sheet(recheck, pin)]
    return [*blocks, Aside(_CHANGES_KEY), *_paired_blocks(recheck)]


def _changes_sheet(recheck: Recheck, pin: CheckedPin) -> Sheet:
    name = pin.record.name
    rows: list[Cells] = [
        {
            "Figure": "Verdict",
            "Signed": verdict_word(pin.signed.finding(recheck.review.standard)),
            "New": verdict_word(pin_finding(recheck, name)),
        },
        {
            "Figure": "People",
            "Signed": f"{int(pin.signed.counts.everyone.n):,}",
            "New": f"{int(pin.new.counts.everyone.n):,}",
        },
    ]
    for figure, estimate in recheck.changes[name]:
        if not np.isfinite(estimate.value):
            continue
        signed, new = _signed_and_new(figure, pin)
        row: Cells = {"Figure": _figure_name(figure), "Signed": signed, "New": new}
        row["Change (95% CI)"] = _marked(figure.metric, estimate)
        rows.append(row)
    return Sheet(rows)


def _paired_blocks(recheck: Recheck) -> list[Block]:
    comparison = recheck.comparison
    if not comparison.rivals:
        return []
    metrics = [Metric.FAVOURABLE_RATE]
    if comparison.baseline.counts.everyone.has_labels:
        metrics.append(Metric.ACCURACY)
    rows = []
    for rival in comparison.rivals:
        row: Cells = {"Pin": Name(rival.name)}
        for metric in metrics:
            row[metric.label] = _marked(metric, comparison.change(rival, metric))
        gains, losses = rival.moves
        row["Newly selected"] = f"{gains[0]:,}"
        row["No longer selected"] = f"{losses[0]:,}"
        rows.append(row)
    title = Text("Against {pin}, on the same new people", pin=Name(comparison.baseline.name))
    key = Text(
        "Differences are in pp, with paired 95% CIs. {mark} means not statistically significant.",
        mark=WITHIN_NOISE,
    )
    return [Heading(title), Sheet(rows), Aside(key)]


def _marked(metric: Metric, change: Estimate) -> Text:
    template = "{change}" if change.excludes_zero else "{mark} {change}"
    return Text(template, mark=WITHIN_NOISE, change=change_text(metric, change))


def group_blocks(recheck: Recheck, pin: CheckedPin) -> list[Block]:
    """Return a pin's figures for each group of the new rows."""
    counts = pin.new.counts
    finding = pin_finding(recheck, pin.record.name)
    figures = audit_figures(has_labels=False)
    title = Text("Each group in the new data, under {pin}", pin=Name(pin.record.name))
    return [Heading(title), groups_for_reading(counts, finding, figures)]


def signed_and_new_chart(recheck: Recheck) -> Chart | None:
    """Return the leading pin's accuracy, or selection rate, against its fairness: then and now."""
    lead = recheck.lead
    counts = {"Signed": lead.signed.counts, "New": lead.new.counts}
    chart = comparison_chart(counts, recheck.review.standard.main.metric)
    title = Text("{pin}, signed and new", pin=Name(lead.record.name))
    return replace(chart, title=title) if chart else None


def recheck_blocks(recheck: Recheck) -> list[Block]:
    return [
        recheck_card(recheck),
        *unscored_blocks(recheck),
        *change_blocks(recheck),
        Charts(signed_and_new_chart(recheck)),
    ]
