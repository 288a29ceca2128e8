"""Which of several columns is to be preferred, on what, and how surely.

The standard comes first: a column that is shown to meet it beats any that is not. Among equals the
cheapest leads or, with no costs, the most accurate. It is preferred only if its paired difference
from each of the others is statistically significant. The data pick the leader, so the intervals
have Bonferroni's correction for every pair of columns, and hold for all of them at once.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import Estimate
from fairshift.questions.analysis.audited import Audit
from fairshift.render import formats
from fairshift.text import Column, Text, listed, sentences


class _Margin(NamedTuple):
    """How far one column is ahead of a `rival`, in cost saved or in accuracy. Above 0 is better."""

    rival: Audit
    lead: Estimate


class _Ranking(NamedTuple):
    """Compares columns by their `costs` or, with none, by accuracy, among so many `pairs`."""

    costs: Costs | None
    pairs: int

    @property
    def basis(self) -> str:
        return "cost" if self.costs else "accuracy"

    def best(self, audits: Sequence[Audit]) -> Audit:
        costs = self.costs
        if costs:
            return min(audits, key=lambda audit: float(costs.per_thousand(audit.counts.everyone)))
        return max(audits, key=lambda audit: float(audit.counts.estimate(Metric.ACCURACY).value))

    def margin(self, audit: Audit, rival: Audit) -> _Margin:
        people = replace(audit.subject.people, attributes=())
        rival_decisions = rival.favoured == people.favourable_is_positive
        paired = Process.of("", people, audit.decisions, rival_decisions)
        if not self.costs:
            return _Margin(rival, paired.change(Metric.ACCURACY, comparisons=self.pairs))
        return _Margin(rival, _negated(paired.cost_change(self.costs, self.pairs)))

    def in_words(self, audit: Audit, margin: _Margin) -> Text:
        """Return the difference between two columns, with its interval."""
        is_ahead = margin.lead.value >= 0
        size = margin.lead if is_ahead else _negated(margin.lead)
        if self.costs:
            direction = "less" if is_ahead else "more"
            template = (
                "The errors of {column} cost {size} {direction} than those of {rival}, for each "
                "1,000 people (95% CI {low} to {high})."
            )
        else:
            direction = "higher" if is_ahead else "lower"
            template = (
                "The accuracy of {column} is {size} pp {direction} than that of {rival} "
                "(95% CI {low} to {high})."
            )
        return Text(
            template,
            column=Column(audit.name),
            rival=Column(margin.rival.name),
            direction=direction,
            size=self._written(float(size.value)),
            low=self._written(float(size.low)),
            high=self._written(float(size.high)),
        )

    def _written(self, figure: float) -> str:
        digits = formats.amount(figure + 0.0) if self.costs else f"{100 * figure:z.1f}"  # no −0
        return digits.replace("-", "−")


def _negated(estimate: Estimate) -> Estimate:
    return Estimate(-estimate.value, -estimate.high, -estimate.low)


def preference(audits: Sequence[Audit], findings: Sequence[Finding]) -> Text:
    """Return which column to prefer, and why. All are on the same rows, each with its finding."""
    ranking = _Ranking(audits[0].operating_point.costs, math.comb(len(audits), 2))
    meeting = []
    others = []
    for audit, finding in zip(audits, findings, strict=True):
        if finding.verdict is Verdict.MEETS:
            meeting.append(audit)
        else:
            others.append(audit)
    if not meeting:
        return _when_none_meets(audits, ranking)
    if len(meeting) == 1:
        return _when_one_meets(meeting[0], others, ranking)
    return _when_several_meet(meeting, ranking)


def _when_none_meets(audits: Sequence[Audit], ranking: _Ranking) -> Text:
    opening = Text("None on fairness, since no column is shown to meet the standard.")
    leader, evidence = _leader(audits, ranking)
    if leader is None:
        return sentences(opening, Text("None on {basis} either.", basis=ranking.basis), evidence)
    choice = Text("On {basis} alone, {column}.", basis=ranking.basis, column=Column(leader.name))
    return sentences(opening, choice, evidence)


def _when_one_meets(chosen: Audit, others: Sequence[Audit], ranking: _Ranking) -> Text:
    """Return the choice with its price, since even a useless column can meet a standard."""
    template = "{column}, the only column that is shown to meet the standard."
    choice = Text(template, column=Column(chosen.name))
    price = _why_incomparable([chosen, *others])
    if not price:
        price = ranking.in_words(chosen, ranking.margin(chosen, ranking.best(others)))
    return sentences(choice, price)


def _when_several_meet(meeting: Sequence[Audit], ranking: _Ranking) -> Text:
    columns = listed(Column, (audit.name for audit in meeting))
    leader, evidence = _leader(meeting, ranking)
    if leader is None:
        template = "None can be preferred among those that meet the standard: {columns}."
        return sentences(Text(template, columns=columns), evidence)
    template = "{column}, on {basis}, among those that meet the standard."
    return sentences(Text(template, column=Column(leader.name), basis=ranking.basis), evidence)


def _leader(audits: Sequence[Audit], ranking: _Ranking) -> tuple[Audit | None, Text]:
    """Return the column that is significantly ahead of every other, if any, and the evidence."""
    obstacle = _why_incomparable(audits)
    if obstacle:
        return None, obstacle
    best = ranking.best(audits)
    margins = [ranking.margin(best, rival) for rival in audits if rival is not best]
    least_sure = min(margins, key=lambda margin: float(margin.lead.low))
    evidence = ranking.in_words(best, least_sure)
    if least_sure.lead.low > 0:
        return best, evidence
    return None, sentences(evidence, Text("That is not statistically significant."))


def _why_incomparable(audits: Sequence[Audit]) -> Text:
    """Return why the columns' errors cannot be compared, or nothing if they can."""
    if not audits[0].subject.has_labels:
        return Text("With no true outcomes, their errors cannot be compared.")
    if any(audit.counts.everyone.favours_unlabelled for audit in audits):
        return Text("Some of those selected have no outcome, so their errors cannot be compared.")
    return Text()
