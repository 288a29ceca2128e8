"""The outcome of a search for a setting, in sentences."""

from fairshift.analyses.settings import Settings
from fairshift.analyses.tradeoff.finder import Found
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.definitions import Metric
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.models.search import Reach
from fairshift.reporting.text import formats
from fairshift.reporting.text.tradeoff import point_label


def verdict(found: Found, curve: PathMetrics, settings: Settings) -> str:
    goal, choice = found.goal, found.choice
    point = curve.points[choice.point]
    setting = f"{point_label(point)}, with a threshold of {choice.threshold:g}"
    opening = {
        Reach.CLEAR: f"Chosen on validation rows: {setting}.",
        Reach.WITHIN_NOISE: "No setting meets the target with room for chance. The best is "
        f"{setting}.",
        Reach.OUT_OF_REACH: "The target is out of reach on validation rows. The closest is "
        f"{setting}.",
    }[choice.reach]
    metrics = dict.fromkeys([goal.metric, Metric.ACCURACY, *goal.requirements(1)])
    measured = ", ".join(
        f"{f.label.lower()} {formats.with_interval(f, found.counts.estimate(f))}" for f in metrics
    )
    result = "That meets the target."
    if found.missed:
        result = (
            f"That misses the target for {' and '.join(f.label.lower() for f in found.missed)}."
        )
    elif choice.reach is Reach.OUT_OF_REACH:
        result = "That meets the target, but perhaps only by luck."
    sentences = [opening, f"On held-out rows: {measured}.", result]
    if not found.counts.everyone.beats_guessing:
        guess = formats.percent(found.counts.everyone.majority_guess())
        sentences.append(
            f"But always guessing the commoner label is right {guess} of the time. If accuracy "
            "matters, ask for less, or state the accuracy to give up instead."
        )
    sentences.append(
        f"With no constraint and a threshold of {goal.threshold or DEFAULT_THRESHOLD:g}, accuracy "
        f"is {formats.percent(found.free_accuracy)}."
    )
    if found.by_fold:
        sentences.append(
            "In a table this small each fold searched without its own rows, so these figures can "
            "differ from the frontier's."
        )
    if point.share < 0.1 and point.c is not None and not settings.close_gap:
        sentences.append("Going past c = 0 (--close-gap) may do better.")
    return " ".join(sentences)
