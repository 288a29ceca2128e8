"""A pass must hold under each reading that the table leaves open."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from fairshift import Study, load_model
from tests import cards
from tests.analyses.readers import sheet
from tests.people import codes, lending, monthly_log, payroll
from tests.visits import repeating_command, report


def counted(column, **groups):
    """From each group's people by value."""
    rows = [(g, v) for g, sizes in groups.items() for v, n in sizes.items() for _ in range(n)]
    return pd.DataFrame(rows, columns=["sex", column])


def flagged(column):
    """Were 1 wanted, the ratio would be 1.125 to 1. It is not, and the ratio is 0.5."""
    return counted(column, women={1: 900, 0: 100}, men={1: 800, 0: 200})


def risky(label, n=6000):
    """Nearly everyone has the bad outcome, and women more so."""
    rng = np.random.default_rng(0)
    is_woman = rng.random(n) < 0.5
    debt = rng.normal(size=n) + 0.5 * is_woman
    is_bad = rng.random(n) < expit(2 + 2 * debt)
    sex, outcome = np.where(is_woman, "women", "men"), np.where(is_bad, "yes", "no")
    return pd.DataFrame({"debt": debt, "years": rng.normal(size=n), "sex": sex, label: outcome})


@pytest.mark.slow
@pytest.mark.parametrize("label", ["delinquent", "attrition", "evicted", "flagged", "defaulted"])
def test_a_model_does_not_pass_on_an_assumed_direction(label):
    def finding(**more):
        study = Study(risky(label), label=label, positive="yes", protected="sex", **more)
        return study.tradeoff(threshold=0.5).at(point=50).finding

    assert (finding().verdict, finding().cause) == ("cannot_tell", "direction_unknown")
    assert "--favourable" in finding().sentence
    assert finding(favourable="yes").verdict == "meets"
    assert finding(favourable="no").verdict == "fails"


@pytest.mark.parametrize("column", ["abgelehnt", "selected", "positive", "not_hired_yet", "xq"])
def test_decisions_do_not_pass_on_an_assumed_direction(column, run, saved):
    flags = ["--protected", "sex", "--prediction", column, "--min-impact-ratio", 0.8, "--json"]
    ran = run("audit", saved(flagged(column)), *flags, "--beyond-chance")
    assert ran.status == 3
    assert ran.json["finding"]["verdict"] != "meets"
    assert run("audit", saved(flagged(column)), *flags, "--favourable", 1).status == 0
    stated = run("audit", saved(flagged(column)), *flags, "--favourable", 0).json["finding"]
    assert (stated["verdict"], stated["ratio"]) == ("fails", 0.5)


@pytest.mark.parametrize(
    ("women", "men", "verdict"),
    [(500, 510, "meets"), (300, 700, "fails"), (100, 200, "cannot_tell")],
)
def test_a_verdict_that_holds_both_ways_round_stands(women, men, verdict):
    frame = counted("xq", women={1: women, 0: 1000 - women}, men={1: men, 0: 1000 - men})
    result = Study(frame, protected="sex").audit(prediction="xq")
    assert result.finding.verdict == verdict
    assumed = "Assumed: The favourable decision is “xq = 1”"
    assert any(note.startswith(assumed) for note in result.finding.notes)
    assert cards.in_html(report(result)).verdict == verdict


@pytest.mark.parametrize("column", ["hired", "is_approved", "Bewilligt", "not rejected"])
def test_a_plain_heading_shows_the_direction(column):
    result = Study(flagged(column), protected="sex").audit(prediction=column)
    assert result.finding.verdict == "meets"
    assert "direction_assumed" not in codes(result.notices)


def test_a_log_that_fails_the_other_way_round_needs_attention():
    log = pd.concat([flagged("xq").assign(year=year) for year in (2024, 2025)])
    result = Study(log, protected="sex").monitor(period="year", prediction="xq")
    assert (result.finding.cause, result.needs_attention) == ("direction_unknown", True)
    stated = Study(log, protected="sex", favourable=1).monitor(period="year", prediction="xq")
    assert (stated.finding.verdict, stated.needs_attention) == ("meets", False)


@pytest.mark.slow
@pytest.mark.parametrize("label", ["defaulted", "delinquent"])
def test_a_model_at_a_rate_is_not_saved_without_the_direction(label, run, saved, tmp_path):
    model = tmp_path / "model.json"
    flags = ["--label", label, "--positive", "yes", "--protected", "sex", "--rate", 0.8]
    command = ["tradeoff", saved(risky(label)), *flags, "--point", 50, "--save-model", model]
    ran = run(*command)
    assert (ran.status, model.exists()) == (2, False)
    assert "--favourable" in ran.err
    assert run(*command, "--favourable", "no").status == 0
    assert (load_model(model).predict(risky(label)) == "no").mean() == pytest.approx(0.8, abs=0.01)


def test_reasons_and_raises_need_the_direction(tmp_path):
    people = risky("delinquent")
    study = Study(people, label="delinquent", positive="yes", protected="sex")
    study.tradeoff(threshold=0.5).at(point=50).save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="favourable"):
        load_model(tmp_path / "model.json").reasons(people)
    prices = payroll().rename(columns={"pay": "apr"})
    result = Study(prices, protected="sex").audit(amount="apr")
    assert result.to_dict()["raises"] is None
    with pytest.raises(ValueError, match="favourable"):
        _ = result.raises
    assert Study(prices, protected="sex", favourable="high").audit(amount="apr").raises.size


ACTIONS = {
    "women": {"originated": 400, "denied": 500, "withdrawn": 100},
    "men": {"originated": 400, "denied": 100, "withdrawn": 500},
}


def test_a_third_decision_must_be_placed():
    frame, asked = counted("action", **ACTIONS), {"prediction": "action", "favoured": "originated"}
    result = Study(frame, protected="sex").audit(**asked)
    assert (result.finding.verdict, result.finding.ratio) == ("cannot_tell", 1)
    assert "where=" in next(str(n) for n in result.notices if n.code == "unplaced_decisions")
    decided = Study(frame, protected="sex", where={"action": ["originated", "denied"]})
    finding = decided.audit(**asked).finding
    assert (finding.verdict, finding.ratio) == ("fails", pytest.approx((4 / 9) / (4 / 5)))
    log = pd.concat([frame.assign(year=year) for year in (2024, 2025)])
    watched = Study(log, protected="sex").monitor(period="year", **asked)
    assert watched.finding.verdict == "cannot_tell"


def test_two_unplaced_values_are_also_tried_together():
    def verdict(each):
        women = {"hired": 4000, "rejected": 6000 - 2 * each, "left": each, "waiting": each}
        frame = counted("d", women=women, men={"hired": 4000, "rejected": 6000})
        return Study(frame, protected="sex").audit(prediction="d", favoured="hired").finding.verdict

    # With 700 of either as hires the ratio is 0.85, and with both it is 0.74.
    assert (verdict(700), verdict(100)) == ("cannot_tell", "meets")


def scores_with(cell, people):
    """Equal rates, but for some of the men, whose score is this `cell`."""
    rng = np.random.default_rng(0)
    scores = np.tile(rng.uniform(0, 100, 2000).round(1), 2).astype(object)
    frame = pd.DataFrame({"sex": np.repeat(["women", "men"], 2000), "score": scores})
    odd = pd.DataFrame({"sex": ["men"] * people, "score": cell})
    return pd.concat([frame, odd], ignore_index=True).astype(str)


@pytest.mark.parametrize("cell", ["high", "#VALUE!"])
def test_a_pass_must_hold_at_the_worst_for_unread_scores(cell):
    def finding(people):
        study = Study(scores_with(cell, people), protected="sex", favourable="high")
        return study.audit(score="score", threshold=90).finding

    assert finding(5).verdict == "meets"
    assert "could not be read" in finding(70).sentence


@pytest.mark.slow
def test_a_pass_must_hold_at_the_worst_for_unread_outcomes():
    rng = np.random.default_rng(0)
    merit = rng.normal(size=20_000)
    marks = (60 + 10 * merit + rng.normal(0, 5, len(merit))).round().astype(int).astype(str)
    frame = pd.DataFrame({"merit": merit, "sex": rng.choice(["f", "m"], len(merit))})
    is_odd = (frame["sex"] == "f") & (rng.random(len(merit)) < 0.1)

    def verdicts(cell):
        table = frame.assign(mark=np.where(is_odd, cell, marks))
        study = Study(table, label="mark", positive=">=60", favourable=60, protected="sex")
        model = study.tradeoff(notion="opportunity").at(point=50)
        audit = study.audit(score="merit", threshold=0, notion="opportunity")
        return model.finding.verdict, audit.finding.verdict

    assert verdicts("") == ("meets", "meets")
    assert verdicts("see file") == ("cannot_tell", "cannot_tell")


def equal_pay():
    pay = np.random.default_rng(0).normal(50_000, 2000, 200).round()
    return pd.DataFrame({"sex": np.repeat(["women", "men"], 200), "salary": np.tile(pay, 2)})


@pytest.mark.parametrize(("cell", "verdict"), [("", "meets"), ("250k", "no"), ("=5*50000", "no")])
def test_pay_does_not_pass_with_amounts_that_were_not_read(cell, verdict, saved):
    frame = equal_pay().astype(object)
    frame.loc[384:, "salary"] = cell
    result = Study(saved(frame, "pay.xlsx"), protected="sex").audit(amount="salary")
    assert result.finding.verdict == {"no": "cannot_tell"}.get(verdict, verdict)


@pytest.mark.parametrize(("unread", "verdict"), [(3, "meets"), (600, "cannot_tell")])
def test_a_pass_must_hold_wherever_people_of_unread_group_belong(unread, verdict, saved):
    rng = np.random.default_rng(0)
    ages = [*rng.integers(25, 59, 4000).astype(str), *["65+"] * unread]
    hired = np.append(rng.random(4000) < 0.5, np.zeros(unread, bool)).astype(int)
    pay = np.append(rng.normal(3000, 200, 4000), np.full(unread, 1500)).round()
    path = saved(pd.DataFrame({"age": ages, "hired": hired, "salary": pay}))
    study = Study(path, protected="age", bands={"age": [40]})
    assert study.audit(prediction="hired").finding.verdict == verdict
    assert study.audit(amount="salary").finding.verdict == verdict


def test_a_model_must_pass_for_those_whom_todays_process_left_out():
    def finding(table):
        study = Study(table, label="repaid", positive="yes", protected="group")
        result = study.tradeoff(today="score", today_threshold=600)
        return result.at(point=len(result.points) - 1).finding

    table = lending(6000, bias=0, gap=1.0)
    is_blank = (table["group"] == "B") & (table["score"] < 600)
    assert finding(table[~is_blank]).passes(beyond_chance=True)
    assert not finding(table.assign(score=table["score"].mask(is_blank))).passes(beyond_chance=True)


@pytest.mark.parametrize("date", ["", "2024-03-32"])
@pytest.mark.parametrize(("undated", "verdict"), [(3, "meets"), (1000, "cannot_tell")])
def test_a_log_must_pass_with_its_undated_rows_in_the_latest_period(date, undated, verdict, saved):
    month = counted("hired", women={1: 500, 0: 500}, men={1: 500, 0: 500})
    refused = counted("hired", women={0: undated}).assign(date=date)
    log = pd.concat([*(month.assign(date=f"2024-0{m}-15") for m in (1, 2, 3)), refused])
    result = Study(saved(log), protected="sex").monitor(prediction="hired", period="date")
    assert result.finding.verdict == verdict


def test_two_different_columns_under_a_deciding_heading_are_refused(run, saved):
    fair = counted("hired", women={1: 500, 0: 500}, men={1: 500, 0: 500})
    unfair = counted("hired", women={1: 100, 0: 900}, men={1: 500, 0: 500})
    flags = ["--protected", "sex", "--min-impact-ratio", 0.8, "--prediction"]
    assert (
        run("audit", saved(pd.concat([fair, fair["hired"]], axis=1)), *flags, "hired").status == 0
    )
    path = saved(pd.concat([fair, unfair["hired"]], axis=1))
    ran = run("audit", path, *flags, "hired")
    assert (ran.status, "two different columns" in ran.err) == (2, True)
    assert run("audit", path, *flags, "hired (2)", "--favourable", 1).status == 3


def test_a_deciding_column_with_two_readings_is_refused(run, saved):
    rows = [f"w;{950 + at % 40}" for at in range(100)] + [f"m;1.{100 + at}" for at in range(100)]
    path = saved("\n".join(["sex;salary", *rows]).encode())
    command = ["audit", path, "--protected", "sex", "--amount", "salary", "--json"]
    refused = run(*command)
    assert (refused.status, "--decimal" in refused.err) == (2, True)
    finding = run(*command, "--decimal", "comma").json["finding"]
    assert (finding["group"], finding["gap"]) == ("w", pytest.approx(1 - 967.5 / 1149.5))


def test_two_currencies_are_refused():
    frame = equal_pay()
    frame["salary"] = np.where(frame["sex"] == "men", "£", "$") + frame["salary"].astype(str)
    with pytest.raises(ValueError, match="one currency"):
        Study(frame, protected="sex").audit(amount="salary")


@pytest.mark.parametrize(("other", "is_asked"), [(["sex", "salary"], True), (["a", "sex"], False)])
def test_two_sheets_that_both_have_the_columns_are_asked_about(other, is_asked, run, saved):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["sex", "salary"], *equal_pay().to_numpy().tolist()]:
        book.active.append(row)
    archive = book.create_sheet("Archive")
    for row in [other, ["women", 1], ["men", 2]]:
        archive.append(row)
    book.save(data)
    path = saved(data.getvalue(), "pay.xlsx")
    command = ["audit", path, "--protected", "sex", "--amount", "salary"]
    assert (run(*command).status, "--sheet" in run(*command).err) == (2 * is_asked, True)
    assert run(*command, "--sheet", "Sheet").status == 0


PUBLISHED = b"group,applicants,selected\nWomen,400,100\nMen,600,240\n"


def test_a_published_table_of_applicants_and_selected_is_read(run, saved, monkeypatch):
    path = saved(PUBLISHED)
    result = Study(path, protected="group", count="applicants").audit(selected="selected")
    people = counted("hired", Women={1: 100, 0: 300}, Men={1: 240, 0: 360})
    whole = Study(people, protected="sex").audit(prediction="hired").finding
    assert (result.finding.verdict, result.finding.ratio) == ("fails", 0.625)
    assert result.finding.interval == pytest.approx(whole.interval)
    monkeypatch.chdir(path.parent)
    assert run(*repeating_command(result), "--json").json["finding"]["ratio"] == 0.625


@pytest.mark.parametrize("more", [[], ["--count", "applicants"], ["--favourable", "240"]])
def test_a_count_of_the_selected_is_never_taken_for_decisions(more, run, saved):
    ran = run("audit", saved(PUBLISHED), "--protected", "group", "--prediction", "selected", *more)
    assert (ran.status, "--selected" in ran.err) == (2, True)


def test_more_selected_than_applied_is_refused(saved):
    with pytest.raises(ValueError, match="Row 2 has more in “applicants”"):
        Study(saved(PUBLISHED), protected="group", count="selected").audit(selected="applicants")


@pytest.mark.parametrize("more", [{}, {"count": "B"}])
def test_counts_with_a_column_for_each_group_are_named_as_such(more, saved):
    path = saved(b"outcome,A,B\nvisited,300,500\nnot visited,9700,4500\n")
    with pytest.raises(ValueError, match="a column for each group"):
        Study(path, protected="A", **more).audit(prediction="outcome", favoured="visited")


@pytest.mark.parametrize("unsaid", ["k.A.", "No consta", "Okänd", "Non dichiarato", "brak danych"])
def test_no_answer_in_another_language_is_no_group(unsaid):
    even = {1: 500, 0: 500}
    frame = counted("hired", w=even, m=even, **{unsaid: {1: 20, 0: 180}})
    result = Study(frame, protected="sex").audit(prediction="hired")
    assert (result.finding.verdict, result.finding.ratio) == ("meets", 1)
    assert "not_stated" in codes(result.notices)


def test_estimated_groups_never_pass(run, saved):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.5, 0.5, 40_000)
    is_black = rng.random(len(chance)) < chance
    # Within each group the rate rises with the chance, which hides the gap from both estimates.
    rate = np.where(is_black, 0.1 + 0.4 * chance, 0.5 + 0.4 * chance)
    is_hired = rng.random(len(chance)) < rate
    assert is_hired[is_black].mean() / is_hired[~is_black].mean() == pytest.approx(0.66, abs=0.02)
    path = saved(pd.DataFrame({"p_black": chance, "hired": is_hired.astype(int)}))
    command = ["audit", path, "--protected", "p_black", "--prediction", "hired", "--json"]
    ran = run(*command, "--min-impact-ratio", 0.8)
    assert (ran.status, ran.json["finding"]["cause"]) == (3, "estimated_groups")
    assert run(*command, "--min-impact-ratio", 0.8, "--beyond-chance").status == 0


@pytest.mark.slow
def test_a_column_that_gives_the_outcome_away_withdraws_a_pass_on_error_rates():
    people = lending(8000, bias=0).drop(columns="score")
    people["collections"] = (people["repaid"] == "no").astype(int)

    def verdict(**more):
        study = Study(people, label="repaid", positive="yes", protected="group", **more)
        return study.tradeoff(notion="opportunity").at(point=50).finding.verdict

    assert (verdict(), verdict(use="collections")) == ("cannot_tell", "meets")


@pytest.mark.parametrize("per_second", [1, 1000])
def test_unix_times_are_periods(per_second):
    log = monthly_log(3, 300)
    times = per_second * log["date"].to_numpy("datetime64[s]").astype(int)

    def periods(frame):
        study = Study(frame, label="repaid", positive="yes", protected="group")
        return study.monitor(period="date", score="score", threshold=0.5).to_dict()["periods"]

    assert periods(log.assign(date=times)) == periods(log)


def test_a_columns_display_name_leaves_a_group_of_that_name_alone():
    frame = counted("hired", female={1: 200, 0: 800}, male={1: 400, 0: 600}).assign(female=1)
    result = Study(frame, protected="sex", call={"female": "Is a woman"}).audit(prediction="hired")
    page = report(result) + result._repr_html_()
    proxies = sheet(page, "Held-out AUC of the column alone")
    assert proxies["Column"].tolist() == ["Is a woman"]  # the column itself, and nowhere else
    assert page.count("Is a woman") == 1
    own = Study(frame.rename(columns={"sex": "female", "female": "x"}), protected="female")
    assert "“female”" in report(own.audit(prediction="hired"))


def nonsense(frame, rng):
    """Every heading and word becomes a made-up one."""

    def word():
        return "".join(rng.choice(list("bdgkqvxz"), 3)) + "".join(rng.choice(list("aeiou"), 4))

    names = {column: word() for column in frame}
    worded = frame.select_dtypes(exclude="number")
    words = {value: word() for column in worded for value in worded[column].unique()}
    return frame.replace(words).rename(columns=names), names | words


@pytest.mark.slow
@settings(max_examples=60)
@given(st.integers(0, 10_000))
def test_nonsense_words_turn_no_verdict_into_a_pass(seed):
    rng = np.random.default_rng(seed)
    is_woman = rng.random(3000) < 0.5
    rate = rng.uniform(0.05, 0.95) + rng.choice([0, 0.05, 0.1, 0.2]) * is_woman
    is_marked = rng.random(3000) < rate
    column, values = [
        ("rejected", [0, 1]),
        ("hired", [0, 1]),
        ("denied", ["no", "yes"]),
        ("decision", ["approved", "denied"]),
        ("decision", ["denied", "approved"]),
    ][seed % 5]
    decisions = np.array(values)[is_marked.astype(int)]
    if column == "decision" and seed % 2:
        decisions = np.where(rng.random(3000) < 0.1 + 0.2 * is_woman, "declined", decisions)
    frame = pd.DataFrame({"sex": np.where(is_woman, "female", "male"), column: decisions})
    renamed, names = nonsense(frame, rng)
    wanted = {"rejected": 0, "hired": 1, "denied": "no", "decision": "approved"}[column]
    truth = Study(frame, protected="sex", favourable=wanted).audit(prediction=column)
    for marked in values:  # whichever value the user calls the positive one
        study = Study(renamed, protected=names["sex"], positive=names.get(marked, marked))
        guessed = study.audit(prediction=names[column]).finding.verdict
        assert guessed != "meets" or truth.finding.verdict == "meets"


@pytest.mark.slow
@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_nonsense_words_hide_no_stand_in(seed):
    rng = np.random.default_rng(seed)
    n = 3000
    is_woman, merit = rng.random(n) < rng.uniform(0.3, 0.6), rng.normal(size=n)
    is_married = rng.random(n) < 0.4
    frame = pd.DataFrame(
        {
            "merit": merit,
            "sex": np.where(is_woman, "female", "male"),
            "title": np.where(is_woman != (rng.random(n) < 0.03), "Ms", "Mr"),
            "height": rng.normal(178 - 14 * is_woman, 5),
            "role": np.where(is_married, np.where(is_woman, "Wife", "Husband"), "Single"),
            "leave": np.where(is_woman & (rng.random(n) < 0.1), "maternity", "none"),
            "hired": np.where(rng.random(n) < expit(merit - is_woman), "yes", "no"),
        }
    )
    renamed, names = nonsense(frame, rng)
    study = Study(renamed, label=names["hired"], positive=names["yes"], protected=names["sex"])
    setting = study.tradeoff(model=["additive", "logistic", "trees"][seed % 3]).at(point=10)
    swaps = {"Ms": "Mr", "Mr": "Ms", "Wife": "Husband", "Husband": "Wife", "maternity": "none"}
    swapped = renamed.replace({names[a]: names[b] for a, b in swaps.items()})
    swapped[names["height"]] = 170
    assert setting.scores(swapped).equals(setting.scores(renamed))
    assert names["merit"] in setting.model.features


@pytest.mark.parametrize(
    ("cell", "site", "verdict"),
    [
        ("2024", "north", "fails"),
        ("2O24", "north", "cannot_tell"),
        ("#REF!", "north", "cannot_tell"),
        ("2O24", "south", "meets"),  # another condition leaves them out anyway
        ("", "north", "meets"),
    ],
)
def test_a_filter_cannot_pass_by_dropping_rows_that_it_could_not_read(cell, site, verdict):
    even = counted("hired", women={"yes": 500, "no": 500}, men={"yes": 500, "no": 500})
    even = even.assign(
        year=np.resize([str(year) for year in range(2010, 2025)], 2000), site="north"
    )
    refused = counted("hired", women={"no": 400}).assign(year=cell, site=site)
    people = Study(
        pd.concat([even, refused]), protected="sex", where={"year": ">=2010", "site": "north"}
    )
    assert people.audit(prediction="hired").finding.verdict == verdict


@pytest.mark.parametrize("grades", ["12345678", "ABCDEFGH"])
@pytest.mark.parametrize(("n_unread", "verdict"), [(1, "meets"), (40, "cannot_tell")])
def test_pay_cannot_pass_by_losing_the_grades_of_the_overpaid(grades, n_unread, verdict):
    rng = np.random.default_rng(0)
    step = rng.integers(8, size=800)
    salary = 30_000 * 1.1**step * rng.lognormal(0, 0.03, 800)
    staff = pd.DataFrame({"sex": ["m", "f"] * 400, "grade": [grades[at] for at in step]})
    overpaid = staff.index[::2][:n_unread]
    salary[overpaid] *= 2.5
    staff.loc[overpaid, "grade"] = "#REF!"
    people = Study(staff.assign(salary=salary.round()), protected="sex")
    assert people.audit(amount="salary", within="Grade").finding.verdict == verdict
