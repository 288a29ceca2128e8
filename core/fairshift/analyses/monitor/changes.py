"""A change stands until it is shown to have ended. A quiet period is no recovery."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairshift.analyses.monitor.alerts import Reading
from fairshift.metrics.change import has_changed
from fairshift.metrics.rates import ALPHA, Rate


@dataclass(eq=False)
class Change:
    """One rate's move in one direction. `alerts` and `quiet` are keyed by the period's place.

    `quiet` has the whole periods since the last alert, and `end` is the first that shows it over.
    """

    alerts: dict[int, Reading]
    quiet: dict[int, Reading] = field(default_factory=dict)
    end: int | None = None

    @property
    def start(self) -> int:
        return min(self.alerts)

    @property
    def latest(self) -> Reading:
        return self.alerts[max(self.alerts)]

    def is_over_in(self, places: Sequence[int], matters: float) -> bool:
        """Whether those quiet periods differ from the changed ones, and not from the baseline."""
        changed, now = _pooled(list(self.alerts.values())), _pooled([self.quiet[p] for p in places])
        share_left = now.change / changed.change
        # What is expected can itself move, with the people who come.
        if_unchanged = np.clip(now.before.value + changed.change, 0, 1) * changed.now.size
        has_left = has_changed(now.now, replace(changed.now, hits=if_unchanged), ALPHA, 0)
        lingers = share_left > 0 and now.has_moved(ALPHA, matters)
        return has_left and share_left < 0.5 and not lingers


def follow_changes(
    alerts: Sequence[Sequence[Reading]], whole: Sequence[Mapping[object, Reading]], matters: float
) -> list[Change]:
    """For each period: its alerts and, unless it is too thin to clear any, all of its readings."""
    found: list[Change] = []
    standing: dict[tuple[object, bool], Change] = {}
    for at, (raised, readings) in enumerate(zip(alerts, whole, strict=True)):
        for alert in raised:
            if (key := (alert.subject, alert.change > 0)) not in standing:
                found.append(standing.setdefault(key, Change({})))
            standing[key].alerts[at], standing[key].quiet = alert, {}
        for key, change in list(standing.items()):
            if at not in change.alerts and key[0] in readings:
                change.quiet[at] = readings[key[0]]
                runs = latest_runs(list(change.quiet))
                change.end = next((run[0] for run in runs if change.is_over_in(run, matters)), None)
                if change.end is not None:
                    del standing[key]
    return found


def latest_runs(places: Sequence[int]) -> Iterator[Sequence[int]]:
    """The last 1, 2, 4 and so on, and then all: few enough to test each."""
    return (places[-(2**power) :] for power in range((len(places) - 1).bit_length() + 1))


def _pooled(readings: Sequence[Reading]) -> Reading:
    now = Rate.side_by_side([each.now.mapped(np.atleast_1d) for each in readings])
    expected = np.average([each.before.value for each in readings], weights=now.size)
    last = readings[-1]
    before = replace(last.before, hits=expected * last.before.size)
    return replace(last, now=now.mapped(np.sum), before=before)
