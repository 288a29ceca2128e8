"""Whose decisions an audit is about, in words."""

from fairshift.notices import quoted
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.shared.frontier_words import point_aim, scoring_sentence
from fairshift.render.phrases import cost_text
from fairshift.text import Column, Number, Text


def subject_name(subject: ScoredRows) -> str:
    if subject.model is not None:
        result, point = subject.model
        return f"our own model, {point_aim(result.frontier.points[point])}"
    kind = "scores" if subject.has_scores else "decisions"
    return f"the {kind} in {quoted(subject.column.column)}"


def audit_source(audit: Audit) -> str:
    """Whose figures these are, how they were read, and on which rows."""
    subject, outcome = audit.subject, audit.subject.cohort.outcome
    parts = [f"Auditing {subject_name(subject)}."]
    if subject.has_scores:
        threshold = f"{audit.threshold:g}"
        cut = f"of {threshold} or more" if subject.own.sign > 0 else f"under {threshold}"
        parts.append(f"A score {cut} counts as {quoted(outcome.positive_name)}.")
    if subject.model:
        parts.append(scoring_sentence(subject.model[0].split))
    else:
        truth = f"in {quoted(outcome.column)}" if subject.has_labels else "not recorded"
        parts.append(f"True outcomes are {truth}.")
        people = subject.people.headcount
        parts.append(f"Figures are for all {people:,} people, with 95% intervals.")
    if (costs := audit.operating_point.costs) and subject.has_labels:
        cost = cost_text(audit.counts.everyone, costs)
        parts.append(f"The errors cost {cost} for each 1,000 people.")
    return " ".join(parts)


def audit_subject(audit: Audit) -> Text:
    """Whose figures a card shows."""
    subject = audit.subject
    people = Number(subject.people.headcount, ",")
    if subject.model:
        aim = point_aim(subject.model[0].frontier.points[subject.model[1]])
        return Text("Our model, {aim}, on {people} held-out people", aim=aim, people=people)
    cut = Text(" cut at {cut}", cut=Number(audit.threshold)) if subject.has_scores else ""
    template = "Decisions already made: {column}{cut}; {people} people"
    return Text(template, column=Column(audit.name), cut=cut, people=people)
