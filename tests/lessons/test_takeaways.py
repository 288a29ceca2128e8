from itertools import product
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import pytest

from fairshift.metrics.definitions import Metric
from fairshift.metrics.standard import Standard
from fairshift.questions.analysis.workspace import RecentResults, Workspace
from fairshift.questions.shift.result import ShiftResult
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.lessons import augmentation, reweighting, turning
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.export import lesson_files
from fairshift_dashboard.lessons.worlds import (
    base_rates,
    drifting,
    feedback,
    proxies,
    representation,
    screening,
    words,
)
from fairshift_dashboard.lessons.worlds.fitted import fit_and_count
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from fairshift_datasets.synthetic import zafar
from tests.visits import shown, text

seeds = pytest.mark.parametrize("seed", range(3))
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.route)


def metric(counts, name):
    return counts.estimate(Metric(name)).value


def test_a_rarer_disease_makes_doing_nothing_look_better():
    scanner = screening.idle_scanner()
    np.testing.assert_allclose(metric(scanner, "accuracy"), 1 - np.array(screening.SICK) / 1000)
    assert not metric(scanner, "recall").any()


def test_holding_the_rate_finds_the_sick_that_doing_nothing_misses():
    scanner = screening.ranking_scanner()
    assert scanner.positive_decisions().hits.tolist() == list(screening.SICK)
    assert scanner.estimate(Metric.RECALL).value[screening.SICK.index(10)] >= 0.5


@seeds
def test_f1_stays_near_the_lower_and_ignores_true_negatives(seed):
    tp, fn, fp, tn = np.random.default_rng(seed).integers(1, 150, (4, 200))
    tally, more = (screening.confusion(tp, fn, fp, n) for n in (tn, tn + 50))
    precision, recall, f1 = (metric(tally, name) for name in ("precision", "recall", "f1"))
    assert (
        f1 <= np.minimum((precision + recall) / 2, 2 * np.minimum(precision, recall)) + 1e-12
    ).all()
    assert (metric(more, "f1") == f1).all()
    assert (metric(more.for_other_class(), "f1") > metric(tally.for_other_class(), "f1")).all()


@seeds
def test_a_proxy_brings_the_gap_back_and_accuracy_rewards_it(seed):
    counts = proxies.growing_proxy(seed)
    assert metric(counts, "impact_ratio")[0] > 0.9 > 0.4 > metric(counts, "impact_ratio")[-1]
    assert metric(counts, "accuracy")[-1] > metric(counts, "accuracy")[0] + 0.05


@seeds
def test_the_boundary_turns_and_accuracy_pays(seed):
    traced = fit_and_count(zafar(seed), ["x1", "x2"], 5)
    angles = np.degrees(np.arctan2(*traced.path.coef.T))
    assert abs(angles[0] - angles[-1]) > 20
    assert (
        metric(traced.counts, "impact_ratio")[-1]
        < 0.55
        < 0.8
        < metric(traced.counts, "impact_ratio")[0]
    )
    assert metric(traced.counts, "accuracy")[0] < metric(traced.counts, "accuracy")[-1] - 0.08


@seeds
def test_even_rates_split_twins_and_leave_newcomers_behind(seed):
    world = proxies.fair_on_average(seed)
    groups, newcomers = (metric(part, "favourable_rate") for part in world.traced.counts.breakdowns)
    assert np.ptp(groups[0]) < 0.05 < 0.25 < np.ptp(groups[-1])
    assert world.twins_split[-1] < 0.05 < 0.3 < world.twins_split[0]
    assert newcomers[0, 1] < newcomers[-1, 1] - 0.1


@seeds
@pytest.mark.parametrize("equal", base_rates.Equal)
def test_one_equality_opens_the_other_two_gaps(equal, seed):
    counts = base_rates.parting_base_rates(equal, seed)
    gaps = {
        "selection rates": metric(counts, "parity_gap"),
        "error rates": metric(counts, "odds_gap"),
        "precision": np.ptp(metric(counts.breakdowns[0], "precision"), axis=1),
    }
    assert max(gap[0] for gap in gaps.values()) < 0.03
    assert gaps.pop(equal).max() < 0.03
    assert min(gap[-1] for gap in gaps.values()) > 0.1


@seeds
def test_feedback_narrows_and_exploration_slows_it(seed):
    none, some, much = (feedback.variety(feedback.recommend(e, seed).shares) for e in (0, 0.1, 0.5))
    assert none[-1] < 2 < some[-1] < much[-1] < none[0]


@seeds
@pytest.mark.parametrize("world", [representation.voices, representation.photographs])
def test_the_few_are_served_worse_while_the_test_looks_better(world, seed):
    accuracies = representation.shrinking_share(world, seed)
    same_mix, left_out = accuracies.test_set, accuracies.minority
    assert same_mix[-1] > same_mix[0]
    assert left_out[-1] < left_out[0] - 0.2


@pytest.mark.slow
@seeds
def test_fewer_rows_carry_the_weight_until_none_can(seed):
    found = [step.reweighting for step in drifting.moving_apart(seed)]
    assert (
        found[0].effective_sample_size
        > 950
        > found[4].effective_sample_size
        > found[8].effective_sample_size
    )
    assert (found[4].overlaps, found[-1].overlaps) == (True, False)
    scaled, drawn = drifting.race(seed)
    assert drawn[-500:].mean() < scaled[-500:].mean()


@pytest.mark.slow
@seeds
def test_augmentation_beats_both_with_a_moderate_number_of_labels(seed):
    world, at = (
        words.labels_arriving(seed),
        slice(words.LABELS.index(100), words.LABELS.index(300) + 1),
    )
    assert (world.augmented[at] > np.maximum(world.union, world.new_only)[at]).all()
    flips = world.on_old[-1] * world.on_new[-1] < 0
    assert flips.tolist() == [word in words.FLIPPING for word in words.NAMED]


def test_the_effect_of_the_postcode_reverses_and_then_that_of_grades():
    straight, kept = (turning.scene(model).frames for model in ("logistic", "additive"))
    north = [float(each.tiles[0].value.replace("−", "-")) for each in straight]
    assert north == sorted(north)
    assert "“grades” reversed: a higher value now counts against" in straight[0].evidence
    assert not any("Effect of" in each.evidence for each in (*straight[40:], *kept))


@pytest.mark.slow
@each_lesson
def test_every_extreme_of_every_control_gives_a_scene(lesson):
    ends = [control.options or (0, control.most) for control in lesson.controls]
    for values in product(*ends):
        scene = lesson.scene(**{c.name: v for c, v in zip(lesson.controls, values, strict=True)})
        sent = scene_json(scene)
        assert "nan" not in sent
        assert "ynthetic" in sent
        assert all(len(chart.moving) == len(scene.frames) for chart in scene.charts)
    assert all(go.Figure(chart.figure(-1)).data for chart in scene.charts)
    for frame in (0, -1) if lesson.case else ():
        upload = Upload("case.csv", lesson.case.table(frame).to_csv(index=False).encode())
        visit = Visit(upload, lesson.case.settings(frame), upload=upload)
        assert "fs-refusal" not in text(shown(visit, "data"))
        assert visit.settings.roles.features(visit.table)


@each_lesson
def test_the_teaching_guide_has_the_computed_answers(lesson):
    guide = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    assert all(f"{each.question} **{lesson.answer(each)}**" in guide for each in lesson.exercises)


def opened(lesson, frame):
    settings = lesson.case.settings(frame)
    upload = Upload("case.csv", lesson.case.table(frame).to_csv(index=False).encode())
    visit = Visit(upload, settings)
    return ShiftResult(Workspace(visit.sources, visit.files, RecentResults()), settings, Standard())


@pytest.mark.slow
def test_the_full_tool_agrees_with_the_lessons_on_shift():
    reviews = opened(augmentation.LESSON, words.LABELS.index(100))
    accuracy = reviews.methods.set_index("method")["accuracy"]
    assert accuracy["augmented"] > 0.03 + accuracy[["old_only", "new_only", "union"]].max()
    assert reviews.analysis.best_gain.name == "Augmented"
    far = {each.code for each in opened(reweighting.LESSON, -1).notices}
    assert ("no_overlap" in far, "domain_leak" in far) == (True, False)


@pytest.mark.slow
def test_homework_has_no_conclusion_and_no_answer():
    taught, set_ = (
        dict(lesson_files(each))["lesson-accuracy.html"].decode() for each in (False, True)
    )
    for said in ("The rarer the disease", "The answers"):
        assert (said in taught, said in set_) == (True, False)
    assert "Prevalence is the share" in set_
