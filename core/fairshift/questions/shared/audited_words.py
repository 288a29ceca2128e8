"""Whose decisions an audit is about, in words."""

from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.shared.frontier_words import constraint_phrase, scoring_sentence
from fairshift.render.phrases import cost_text
from fairshift.text import Column, Part, Text, sentences


def subject_name(subject: ScoredRows) -> Text:
    """Return what is audited, as a noun phrase for the middle of a sentence."""
    if subject.model is not None:
        result, point = subject.model
        return Text(
            "our model, {constraint}", constraint=constraint_phrase(result.frontier.points[point])
        )
    template = "the scores in {column}" if subject.has_scores else "the decisions in {column}"
    return Text(template, column=Column(subject.column.column))


def audit_source(audit: Audit) -> Text:
    """Return a footnote: what is audited, how its scores are cut, and on which rows."""
    subject = audit.subject
    lines: list[Part] = [Text("This audit is of {subject}.", subject=subject_name(subject))]
    if subject.has_scores:
        lines.append(_threshold_sentence(audit))
    if subject.model:
        result, _ = subject.model
        lines.append(scoring_sentence(result.split))
    else:
        lines.append(_outcomes_sentence(subject))
        template = "Figures are for all {people} people, with 95% CIs in brackets."
        lines.append(Text(template, people=subject.people.headcount))
    costs = audit.operating_point.costs
    if costs and subject.has_labels:
        cost = cost_text(audit.counts.everyone, costs)
        lines.append(Text("The errors cost {cost} for each 1,000 people.", cost=cost))
    return sentences(*lines)


def _threshold_sentence(audit: Audit) -> Text:
    template = "A score under {threshold:g} counts as {positive}."
    if audit.subject.own.sign > 0:
        template = "A score of {threshold:g} or more counts as {positive}."
    positive = audit.subject.cohort.outcome.positive_label
    return Text(template, threshold=audit.threshold, positive=positive)


def _outcomes_sentence(subject: ScoredRows) -> Text:
    if not subject.has_labels:
        return Text("True outcomes are not recorded.")
    return Text("True outcomes are in {label}.", label=Column(subject.cohort.outcome.column))


def audit_subject(audit: Audit) -> Text:
    """Return the line of a card that says whose figures it shows."""
    subject = audit.subject
    people = subject.people.headcount
    if subject.model:
        result, point = subject.model
        constraint = constraint_phrase(result.frontier.points[point])
        return Text(
            "Our model, {constraint}, on {people} held-out people",
            constraint=constraint,
            people=people,
        )
    template = "Decisions already made: {column}; {people} people"
    if subject.has_scores:
        template = "Decisions already made: {column} cut at {threshold:g}; {people} people"
    return Text(template, column=Column(audit.name), threshold=audit.threshold, people=people)
