"""The figures whose changes a comparison reports, and their JSON."""

from dataclasses import asdict

from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.questions.shared.result import Record

CHANGED = (
    Metric.FAVOURABLE_RATE,
    Metric.ACCURACY,
    Metric.PRECISION,
    Metric.RECALL,
    Metric.BAD_AMONG_FAVOURED,
)


def change_record(change: Estimate) -> Record:
    return asdict(change) | {"is_beyond_chance": change.excludes_zero}


def challenge_record(comparison: Comparison, rival: Process, standard: Standard) -> Record:
    """Return a challenger's JSON: its changes from the baseline, and how many people move."""
    changes = {metric.value: comparison.change(rival, metric) for metric in CHANGED}
    for criterion in (Criterion(), *standard.criteria):
        changes[criterion.metric.value] = comparison.fairness_change(rival, criterion)
    gain, lose = people_moved(rival)
    return {
        "changes": {name: change_record(change) for name, change in changes.items()},
        "gain": gain,
        "lose": lose,
    }


def people_moved(rival: Process) -> tuple[int, int]:
    """Return how many people are newly selected, and how many no longer are."""
    gains, losses = rival.moves  # by group, of which the first is everyone
    return int(gains[0]), int(losses[0])
