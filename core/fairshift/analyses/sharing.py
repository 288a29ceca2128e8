"""Which names in a table may be quoted in what leaves the machine."""

from fairshift.analyses.cohort import Cohort
from fairshift.metrics.counts import Counts
from fairshift.metrics.pooling import are_few
from fairshift.tables.labels import Outcome


def public_names(cohort: Cohort, counts: Counts, *decided: Outcome) -> set[str]:
    """The columns, the outcomes, and those of the counted groups that are not small."""
    names = {*cohort.frame.columns, *filter(None, [cohort.roles.age_on])}
    for each in (cohort.outcome, *decided):
        names |= {*each.positive, *each.negative, each.positive_name, each.negative_name}
    for part in counts.breakdowns:
        groups = zip(part.groups, are_few(part.tally), strict=True)
        names |= {part.attribute, *(group for group, is_few in groups if group and not is_few)}
    return names
