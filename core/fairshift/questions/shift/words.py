"""A shift between populations, in sentences and tables. `card.py` has the card that leads them."""

import math

from fairshift.enums import Method
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.skill import with_flaw
from fairshift.notices import counted
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.shift.analysis import Shift
from fairshift.questions.shift.criterion import change_cell, change_in_points, criterion_name
from fairshift.questions.shift.populations import Populations, ShiftKind
from fairshift.render import formats
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.comparison import changes_sheet
from fairshift.render.phrases import TODAY, cost_text, describe_operating_point
from fairshift.text import Column, Group, Name, Part, Text, sentences

METHODS_EXPLAINED = (
    "Reweighting gives an old row more weight if it resembles the new rows. Augmentation fits a "
    "shared, an old-only and a new-only effect for each feature. The other three are baselines."
)
CHANGES_EXPLAINED = (
    "Shares differ in percentage points. The paired 95% CIs hold for all the methods at once."
)
# The discriminator's AUC from which a shift is called moderate, and great. They only pick a word.
_MODERATE_AUC = 0.65
_GREAT_AUC = 0.85
_CURRENT_PROCESS_FIGURES = (Metric.FAVOURABLE_RATE, Metric.ACCURACY, Metric.IMPACT_RATIO)


def carried_over(method: Method | None) -> Text:
    """Return the note that tells another page which adaptation method is in force, if any is."""
    if method is None:
        return Text()
    template = "Scored on the new population. Method: {method}."
    return Text(template, method=Name(METHOD_NAMES[method]))


def shift_headline(shift: Shift) -> Text:
    """Return how far the population has moved, as a title with no full stop."""
    if shift.kind is not ShiftKind.NONE:
        return shift_found(shift)
    if shift.can_measure_gains:
        return Text("No shift was found in the columns or the outcomes")
    return Text("No shift was found in the columns, but the outcomes may have changed")


def shift_found(shift: Populations) -> Text:
    """Return the title of the shift that was found, or nothing."""
    match shift.kind:
        case ShiftKind.NO_OVERLAP:
            return Text("Many new people resemble nobody in the old rows")
        case ShiftKind.COVARIATES:
            return _degree_of_shift(shift.adaptation.reweighting.auc)
        case ShiftKind.ONE_COLUMN:
            column = Column(shift.moved_features[0])
            return Text("The new population differs in {column}", column=column)
        case ShiftKind.OUTCOMES:
            return Text("The columns are alike, but the outcomes have changed")
        case ShiftKind.GROUP_MIX:
            return Text("The columns are alike, but the mix of groups has changed")
    return Text()


def _degree_of_shift(auc: float) -> Text:
    if auc < _MODERATE_AUC:
        return Text("The new population differs slightly from the old")
    if auc < _GREAT_AUC:
        return Text("The new population differs moderately from the old")
    return Text("The new population differs greatly from the old")


def changed_outcomes(shift: Shift) -> Text:
    """Return the evidence that similar people now have other outcomes, if there is any."""
    change = shift.outcomes
    if change is None:
        return Text()
    if change.is_accuracy:
        template = (
            "Similar people now have different outcomes: the old model's accuracy is {new:.0%} on "
            "the new rows, against {old:.0%} on old rows like them."
        )
    else:
        template = (
            "Similar people now have different outcomes: {new:.0%} of the new rows have the "
            "outcome {outcome}, against {old:.0%} of old rows like them."
        )
    outcome = shift.adaptation.cohort.outcome.positive_label
    return Text(template, new=change.found, old=change.expected, outcome=outcome)


def populations_sheet(shift: Populations) -> Sheet:
    """Return the old and the new value of each share that moved, and of the current process."""
    rows: list[Cells] = []

    def add(figure: Text, old: str, new: str) -> None:
        rows.append({"Figure": figure, "Old rows": old, "New rows": new})

    cohort = shift.adaptation.cohort
    if shift.today and cohort.roles.today:
        process = Column(cohort.roles.today.column)
        for metric in _CURRENT_PROCESS_FIGURES:
            old, new = (counts.estimate(metric).value for counts in shift.today)
            if math.isnan(old) or math.isnan(new):
                continue
            template = "{figure} of the current process, {process}"
            figure = Text(template, figure=metric.label, process=process)
            add(figure, formats.brief(metric, old), formats.brief(metric, new))
    if shift.base_rates:
        figure = Text("Base rate of {outcome}", outcome=cohort.outcome.positive_label)
        add(figure, *map(formats.percent, shift.base_rates))
    for change in shift.mix:
        figure = Text("Share of people in {group}", group=Group(change.attribute, change.group))
        add(figure, formats.percent(change.before), formats.percent(change.now))
    return Sheet(rows)


def weights_sheet(shift: Populations) -> Sheet:
    """Return, in one row, the figures that say whether reweighting can work."""
    reweighting = shift.adaptation.reweighting
    row: Cells = {
        "Old rows": formats.people(len(reweighting.weights)),
        "Effective sample size, reweighted": formats.people(reweighting.effective_sample_size),
        "New rows like no old row": formats.share(reweighting.unmatched),
    }
    details: Cells = {
        "Weights capped": formats.people(reweighting.capped),
        "Mean raw weight (1 at full overlap)": formats.decimal(reweighting.mass, 2),
    }
    return Sheet([row | details], details)


def difference_sentences(shift: Shift) -> list[Text]:
    """Return the two tables above as sentences, for a review, whose sections hold one table."""
    lines = []
    for figure, old, new in populations_sheet(shift).cells:
        template = "{figure}: {old} on the old rows, {new} on the new."
        lines.append(Text(template, figure=figure, old=old, new=new))
    (weights,) = weights_sheet(shift).rows
    for figure, value in weights.items():
        lines.append(Text("{figure}: {value}.", figure=figure, value=value))
    return lines


def how_chosen(shift: Shift) -> Text:
    """Return which rows scored the methods, and what chose among them."""
    adaptation = shift.adaptation
    if adaptation.settings.learner.is_frozen:
        return Text(
            "This is your frozen model, {rule}, on {rows} new rows. The other methods are left "
            "out, since each would train it again.",
            rule=describe_operating_point(shift.operating_point),
            rows=len(adaptation.split.scored),
        )
    scored = Text(
        "These are our own models, {rule}. All are scored on the same {rows} held-out new rows, of "
        "which {labelled} have an outcome.",
        rule=describe_operating_point(shift.operating_point),
        rows=len(adaptation.split.scored),
        labelled=shift.scored_labels,
    )
    if not adaptation.has_labels:
        stand_in = Text(
            "Our untested choice, {method}, and any estimated accuracy come from held-out old "
            "rows, weighted to resemble the new.",
            method=Name(METHOD_NAMES[shift.recommended]),
        )
        return sentences(scored, stand_in)

    template = "Our first choice is the simplest that is not significantly behind in {figure}."
    if not adaptation.split.is_cross_fitted:
        template = (
            "Our first choice is the simplest that is not significantly behind in {figure}, on "
            "{outcomes}."
        )
    choice = Text(
        template,
        figure="cost" if shift.operating_point.costs else "balanced accuracy",
        outcomes=counted(len(adaptation.labelled), "other new outcome"),
    )
    weight = Text()
    if Method.AUGMENTED in adaptation.methods:
        template = "In augmentation a new row has a weight of {weight:.3g}."
        weight = Text(template, weight=adaptation.new_weight)
    assumption = (
        "Reweighting assumes that similar people have the same outcomes in both populations, and "
        "often does not help."
    )
    return sentences(scored, choice, weight, assumption)


def method_name(shift: Shift, method: Method) -> str:
    """Return the method's name, marked if it is our choice or has a flaw."""
    name = METHOD_NAMES[method]
    if method is shift.recommended and shift.is_advised:
        return Text("{name} (recommended)", name=name)
    if method is shift.recommended and shift.is_borne_out and not shift.is_old_model_beaten:
        return Text("{name} (tentative)", name=name)
    return with_flaw(name, shift.results[method].flaw)


def methods_sheet(shift: Shift) -> Sheet:
    """Return each method's figures on the held-out new rows, below any current process's."""
    rows = []
    if shift.today_scored:
        rows.append(_figures_row(shift, TODAY, shift.today_scored))
    for method, result in shift.results.items():
        row = _figures_row(shift, method_name(shift, method), result.counts)
        if method in shift.estimated_accuracy:
            row["Estimated accuracy"] = formats.percent(shift.estimated_accuracy[method])
        rows.append(row)
    return Sheet(rows, details=[Metric.F1.label, Metric.PARITY_GAP.label])


def _figures_row(shift: Shift, name: Part, counts: Counts) -> Cells:
    metrics: list[Metric] = []
    if shift.scored_labels:
        metrics += QUALITY
    metrics.append(Metric.FAVOURABLE_RATE)
    if counts.breakdowns:
        metrics += [Metric.IMPACT_RATIO, Metric.PARITY_GAP]

    row: Cells = {"Method": name}
    if shift.scored_labels:
        row[criterion_name(shift)] = _criterion_cell(shift, counts)
    for metric in metrics:
        heading = formats.metric_name(metric, shift.adaptation.cohort.outcome)
        row[heading] = formats.value(metric, counts.estimate(metric).value)
    return row


def _criterion_cell(shift: Shift, counts: Counts) -> str:
    costs = shift.operating_point.costs
    if costs:
        return cost_text(counts.everyone, costs)
    return formats.percent(shift.criterion(counts))


def gains_sheet(shift: Shift) -> Sheet:
    """Return each method's paired change from the old model, the figure that chooses first."""
    heading = "Against old rows only"
    comparison = shift.comparison
    changes = changes_sheet(heading, comparison, (*QUALITY, Metric.PARITY_GAP))
    if not shift.scored_labels:
        return changes
    rows = []
    for rival, row in zip(comparison.rivals, changes.rows, strict=True):
        first: Cells = {heading: row[heading], criterion_name(shift): change_cell(shift, rival)}
        rows.append(first | dict(row))
    return Sheet(rows)


def why_not_most_accurate(shift: Shift) -> Text:
    """Return why a method with a significant gain in plain accuracy is not our first choice."""
    best = shift.best_gain
    if best is None or best is shift.results[shift.recommended] or not shift.gain(best).low > 0:
        return Text()
    gain = Text(
        "With {method} in place of the old model, plain accuracy changes by {change}.",
        method=Name(best.name),
        change=change_in_points(shift.gain(best)),
    )
    if shift.operating_point.costs:
        return sentences(gain, "Your costs choose the method, and accuracy does not.")
    return sentences(
        gain,
        "Plain accuracy favours the commoner outcome, so it does not choose the method. If both "
        "errors cost the same, give each a cost of 1, and it will.",
    )
