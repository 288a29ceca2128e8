"""Shift's card, the verdict on one method, and the methods' own quantities."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from fairshift import augment
from fairshift.enums import Method
from fairshift.questions.shift.details import augmented_coefficients
from tests.analyses.readers import dots, downloaded, number, said, sheet, tab, with_new
from tests.people import applicants, old_and_new, study
from tests.visits import report, text, widget

OLD, NEW = old_and_new()
CHOICE = "Method, here and on the Trade-off page"


def hospital(rows, sick, seed):
    """Patients, of whom exactly `sick` have the disease."""
    rng = np.random.default_rng(seed)
    is_ill = rng.permutation(rows) < sick
    signs = (rng.normal(size=(3, rows)) + 0.9 * is_ill).round(2)
    return pd.DataFrame(signs.T, columns=["pain", "pressure", "pulse"]).assign(
        sex=rng.choice(["female", "male"], rows), disease=np.where(is_ill, "yes", "no")
    )


def moved_to(new, test=None, **asked):
    old = study(hospital(800, 390, 0), label="disease", favourable="no", test=test)
    return old.shift(new, model="logistic", **asked)


def reversed_scores(people):
    return people.assign(**{"test score": 3000 - people["test score"]})


def methods_table(result):
    return result.method_blocks()[0].as_frame().set_index("Method")


def test_a_less_accurate_first_choice_is_explained_by_a_figure_in_view():
    result = moved_to(hospital(123, 115, 1), threshold=0.5)
    table = methods_table(result)
    assert result.recommended == "old_only"
    assert table["Accuracy"].map(number).max() > number(table["Accuracy"].iloc[0]) + 0.1
    assert table.columns[0] == "Balanced accuracy"
    for cell, counts in zip(table.iloc[:, 0], result.methods.itertuples(), strict=True):
        cells = [counts.tn, counts.fp, counts.fn, counts.tp]
        expected = balanced_accuracy_score([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=cells)
        assert cell == f"{expected:.1%}"
    old_bar, other_bar = result.card.bars
    assert old_bar.rate.written() == table.iloc[0, 0]
    assert other_bar.rate.written() in table.iloc[1:, 0].tolist()
    # Eight healthy people cannot show that the old model is as good as any.
    assert "only 8 new rows" in result.card.reason
    assert not old_bar.is_advised


def test_a_shift_that_the_old_model_survives_says_so_and_is_no_pass():
    new = hospital(600, 290, 1)
    result = moved_to(new.assign(pulse=new["pulse"] * 0.5 + 0.6), threshold=0.5)
    card = result.card
    assert card.badge.word == "Shifted"
    assert card.reason.startswith("Keep the old model: despite the shift it still beats guessing")
    assert [bar.is_advised for bar in card.bars] == [True, False]
    assert card.gauge.value.value == result.to_dict()["discriminator_auc"]
    assert "good" not in {card.tone, *(result.method_card(method).tone for method in Method)}
    assert "Fairness is not assessed" in card.subject
    assert "Fairness is not assessed" in report(result)


def test_costs_lead_the_card_and_the_table():
    result = moved_to(hospital(600, 290, 1), cost_fp=1, cost_fn=4)
    counts = result.methods
    expected = 1000 * (counts["fp"] + 4 * counts["fn"]) / 600
    table = methods_table(result)
    assert table.columns[0] == "Cost for each 1,000"
    assert table.iloc[:, 0].map(number).tolist() == pytest.approx(expected.tolist(), abs=0.5)
    assert result.card.bars[0].rate.value == pytest.approx(expected[0])


def test_a_first_choice_that_costs_more_on_held_out_rows_is_withdrawn():
    new = hospital(600, 290, 1)
    new["pain"] = 0.9 - new["pain"]
    result = moved_to(new, test=hospital(1500, 730, 2), cost_fp=1, cost_fn=1)
    old_bar, chosen_bar = result.card.bars
    assert chosen_bar.rate.value > old_bar.rate.value + 50
    assert result.method_card(Method(result.recommended)).badge.word == "Made it worse"
    assert result.analysis.results[Method(result.recommended)].flaw is None
    assert not result.to_dict()["is_borne_out"]
    assert not chosen_bar.is_advised


@pytest.mark.slow
def test_choosing_a_method_says_whether_it_helped_beside_its_weights():
    app = tab(with_new(OLD, reversed_scores(NEW)), "shift", "What helps?")
    table = sheet(text(app), "Selection rate")["Balanced accuracy"]

    def verdict(method):
        widget(app, "selectbox", CHOICE).set_value(method).run()
        return said(app).split('class="fs-card"')[2].split("</article>")[0]

    augmented = verdict(Method.AUGMENTED)
    assert "Helped significantly" in augmented
    assert f"{table.iloc[4]}, from {table.iloc[0]}" in augmented
    assert "Its weights" not in [button.label for button in app.button]
    assert "Helped" not in verdict(Method.REWEIGHTED)
    assert len(downloaded(app, "Its weights")) == len(OLD)


def test_without_new_outcomes_no_method_is_said_to_help():
    result = study(OLD).shift(NEW.drop(columns="hired"), model="logistic")
    assert not result.card.bars
    assert result.method_card(Method.REWEIGHTED).badge.word == "Cannot tell"


@pytest.mark.slow
@pytest.mark.parametrize("has_row_weights", [False, True])
def test_the_worked_weights_follow_from_p_and_are_the_ones_used(has_row_weights):
    old, new = hospital(500, 250, 0), hospital(200, 100, 1)
    new["pulse"] += 2.5
    old.loc[7, "pulse"] = 7  # so like a new row that its weight is capped
    roles = {}
    if has_row_weights:
        old["w"], new["w"] = 1 + 3 * (old["pain"] > 0), 1
        roles["weight"] = "w"
    result = study(old, label="disease", favourable="no", **roles).shift(new, model="logistic")
    table = result.weight_blocks()[1].as_frame().set_index("Old row")
    p, odds, ratio, capped, weight = table.astype(float).to_numpy().T
    _, _, sizes, cap, divisor = table.columns
    assert sizes == "× 500 / 200"
    assert odds == pytest.approx(1 / p - 1, rel=0.02)
    assert ratio == pytest.approx(odds * 500 / 200, rel=0.02)
    assert capped == pytest.approx(np.minimum(ratio, number(cap)), rel=0.02)
    assert capped[-1] < ratio[-1]
    assert weight == pytest.approx(capped / number(divisor), rel=0.02)
    rows = [int(number(name)) - 1 for name in table.index]
    assert weight == pytest.approx(result.weights[rows].to_numpy(), rel=0.006)
    assert weight == pytest.approx(np.sort(result.weights)[[0, 250, -1]], rel=0.006)
    assert "p(old | x)" not in report(result)


def test_the_three_copies_are_scikit_learns_on_augmented_rows():
    result = study(OLD).shift(reversed_scores(NEW), model="logistic", new_weight=1)
    adaptation = result.analysis.adaptation
    X = adaptation.pooled.X.toarray()
    old = augment(X[adaptation.old], domain="old")
    new = augment(X[adaptation.labelled], domain="new")
    is_new = np.arange(len(old) + len(new)) >= len(old)
    design = np.column_stack([np.vstack([old, new]), ~is_new, is_new])
    labels = adaptation.cohort.people.labels[np.append(adaptation.old, adaptation.labelled)]
    theirs = LogisticRegression(tol=1e-8, max_iter=2000).fit(design, labels).coef_[0]
    shared, old_only, new_only = np.split(theirs[:-2], 3)

    ours = augmented_coefficients(result.analysis).set_index("feature")
    ours = ours.loc[list(adaptation.pooled.encoder.names)]
    copies = ours[["shared", "old only", "new only", "on new rows"]].to_numpy().T
    np.testing.assert_allclose(copies, [shared, old_only, new_only, shared + new_only], atol=0.02)
    spread = (X[adaptation.labelled] * (shared + new_only)).std(axis=0)
    np.testing.assert_allclose(ours["importance"], spread, atol=0.02)


def test_the_chart_of_the_copies_draws_the_tables_most_important_features():
    app = tab(with_new(OLD, reversed_scores(NEW)), "shift", "Which effects changed?")
    table = app.dataframe[0].value.set_index("feature")
    for series, copy in enumerate(["shared", "old only", "new only"], start=1):
        drawn = dots(app, "The three copies", series)
        assert drawn.index[0] == table["importance"].idxmax()
        np.testing.assert_allclose(drawn, table[copy][drawn.index], atol=0.006)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("kind", "model"), [("logistic", "additive"), ("boosted", "trees")])
def test_scikit_learns_pandas_output_changes_nothing(kind, model):
    old, new = applicants(300), applicants(200, seed=1).query("age < 50")
    asked = {"discriminator": kind, "model": model}
    expected = study(old).shift(new, **asked)
    with config_context(transform_output="pandas"):
        found = study(old).shift(new, **asked)
        pd.testing.assert_frame_equal(found.methods, expected.methods)
    pd.testing.assert_series_equal(found.weights, expected.weights)
