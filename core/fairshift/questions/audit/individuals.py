"""Similar people with different decisions, and one person beside those most like them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import euclidean_distances, pairwise_distances_chunked

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.cohort.cohort import Cohort
from fairshift.metrics.rates import Rate
from fairshift.models.training import Features
from fairshift.notices import InputError, listed, quoted
from fairshift.people.encoding import Encoder
from fairshift.people.labels import Outcome
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.render import formats
from fairshift.render.blocks import Block, Charts, Folded, Heading, LongSheet, Say
from fairshift.render.charts import ranking_chart

MOST_ASKED = 2000
MOST_SEARCHED = 20_000
_MOST_DENSE_FEATURES = 500
_PAIRS_SHOWN = 5
_MEGABYTES_AT_ONCE = 16
_NEIGHBOURS = 5
LIMITS = (
    "Only recorded attributes can be checked. Every figure takes the recorded outcomes as the "
    "truth, though they may hold past bias. No figure says whether this should be predicted at all."
)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`closest` holds the most alike pairs of rows whose decisions differ."""

    differing: Rate
    searched: int
    closest: Ints


def compare_neighbours(X: Matrix, decisions: Mask, people: Ints) -> Neighbours:
    """The first rows are asked about, so they should come in random order.

    `people` says whose each row is. A row's neighbour is always someone else's.
    """
    pool = X[:MOST_SEARCHED]
    pool = pool.toarray() if pool.shape[1] <= _MOST_DENSE_FEATURES else pool
    asked = np.arange(min(pool.shape[0], MOST_ASKED))

    def nearest(distances: Floats, start: int) -> tuple[Floats, Ints]:
        distances[people[start : start + len(distances), None] == people[:MOST_SEARCHED]] = np.inf
        return distances.min(axis=1), distances.argmin(axis=1)

    chunks = pairwise_distances_chunked(
        pool[asked], pool, reduce_func=nearest, working_memory=_MEGABYTES_AT_ONCE, squared=True
    )
    distance, neighbour = map(np.concatenate, zip(*chunks, strict=True))
    differs = decisions[asked] != decisions[neighbour]
    ranked = asked[differs][np.argsort(distance[differs], kind="stable")]
    pairs = dict.fromkeys(
        tuple(sorted(pair)) for pair in zip(ranked, neighbour[ranked], strict=True)
    )
    closest = np.array(list(pairs)[:_PAIRS_SHOWN], dtype=int).reshape(-1, 2)
    return Neighbours(Rate(differs.sum(), len(asked)), pool.shape[0], closest)


def similar_people(audit: Audit, seed: int) -> Neighbours | None:
    """The closest pairs come as places among the audited rows."""
    subject = audit.subject
    order = subject.shuffled(seed)[:MOST_SEARCHED]
    # The draws from a row of counts are different people, unless the row names one.
    ids = subject.people.sampling.person_ids
    people = np.arange(len(order)) if ids is None else ids[order]
    X = _encoded(subject.cohort, subject.rows[order]) if len(np.unique(people)) > 1 else None
    if X is None:
        return None
    found = compare_neighbours(X, audit.decisions[order], people)
    return replace(found, closest=order[found.closest])


def _encoded(cohort: Cohort, rows: Ints) -> Matrix | None:
    """None if there is no feature by which to say who is similar."""
    if not cohort.features:
        return None
    frame = cohort.feature_frame(rows)
    X = Encoder.fit(frame, cohort.features).transform(frame)
    return X if X.shape[1] else None


@dataclass(frozen=True, eq=False)
class Person:
    """`score` is NaN for a column of decisions, and `positive` None if the row has no decision.

    `was_fitted` says that our model learnt from this row, and `drivers` what each column adds to
    the log-odds of the favourable decision, largest first. `neighbours` are the nearest audited
    rows, each of a different other person, and `neighbours_positive` their decisions.
    """

    row: pd.DataFrame
    score: float
    positive: bool | None
    was_fitted: bool
    drivers: dict[str, float]
    neighbours: pd.DataFrame
    neighbours_positive: Mask


def has_individuals(audit: Audit) -> bool:
    """A row of a table of counts is many people."""
    return not audit.subject.cohort.roles.count


def explain_person(audit: Audit, file_row: int) -> Person:
    subject, cohort = audit.subject, audit.subject.cohort
    if not has_individuals(audit):
        raise InputError(
            f"A row of this table stands for as many people as {quoted(str(cohort.roles.count))} "
            "says, so it is not one person. To look at one, use a table with a row for each.",
            "count",
        )
    numbers = cohort.frame.index.to_numpy()
    if not len(found := np.flatnonzero(numbers == file_row)):
        nearest = numbers[np.abs(numbers - file_row).argmin()]
        raise InputError(f"Row {file_row} holds nobody, or is filtered out. Try row {nearest}.")
    audited = np.flatnonzero(np.isin(subject.rows, found))
    row = subject.rows[audited[0]] if len(audited) else found[0]
    score, positive = np.nan, None
    drivers: dict[str, float] = {}
    if subject.model:
        score, drivers = _by_our_model(*subject.model, row)
        positive = bool(score >= audit.threshold)
    if len(audited):
        score = subject.own.raw[audited[0]] if subject.has_scores else np.nan
        positive = bool(audit.decisions[audited[0]])
    near = _nearest(subject, row)
    return Person(
        cohort.frame.iloc[[row]],
        float(score),
        positive,
        subject.model is not None and not len(audited),
        drivers,
        cohort.frame.iloc[subject.rows[near]],
        audit.decisions[near],
    )


def _by_our_model(result: Tradeoff, point: int, row: int) -> tuple[float, dict[str, float]]:
    """By a model that was not fitted on this row, where there is one."""
    folds = zip(result.split.folds, result.frontier.folds, strict=True)
    model = result.exported(point, next((part for fold, part in folds if row in fold.scored), None))
    person, path = result.cohort.frame[model.features].iloc[[row]], model.path
    score = path.scores(path.inputs(Features(path.encoder.transform(person), person)), 0)
    parts = zip(model.features, model.towards_favourable(person)[0].tolist(), strict=True)
    return float(score[0]), dict(sorted(parts, key=lambda item: -abs(item[1])))


def _nearest(subject: ScoredRows, row: int) -> Ints:
    """Places among the audited rows, by distance in the encoded features."""
    cohort = subject.cohort
    people = cohort.person_ids[subject.rows]
    is_same_row = cohort.frame.index[subject.rows] == cohort.frame.index[row]
    others = np.flatnonzero(~is_same_row & (people != cohort.person_ids[row]))
    X = _encoded(cohort, np.append(row, subject.rows[others])) if len(others) else None
    if X is None:
        return others[:0]
    distances = euclidean_distances(X[[0]], X[1:], squared=True)[0]
    ranked = others[np.argsort(distances, kind="stable")]
    return ranked[~pd.Index(people[ranked]).duplicated()][:_NEIGHBOURS]


def similar_blocks(audit: Audit, seed: int) -> list[Block]:
    heading, subject = Heading("Similar people, different decisions"), audit.subject
    if (found := similar_people(audit, seed)) is None:
        why = "The table has no other people, or no other columns by which to say who is similar."
        return [heading, Say(why)]
    sample = f"That is from a sample of {found.differing.size:,}, matched among {found.searched:,}."
    said = Say(
        f"{formats.share(float(found.differing.value))} of people get another decision than "
        "the person most like them, going by the other columns alone.",
        sample if found.differing.size < subject.people.headcount else "",
    )
    shown = found.closest.ravel()
    if not len(shown):
        return [heading, said]
    pairs, numbers = subject.cohort.frame.iloc[subject.rows[shown]], np.arange(len(shown)) // 2 + 1
    lead = {"Pair": numbers, "Row": pairs.index, "Favoured": audit.favoured[shown]}
    return [heading, said, Folded("The closest such pairs", [LongSheet(_led(pairs, lead))])]


def person_blocks(audit: Audit, file_row: int) -> list[Block]:
    """The sheet has the person, and then their neighbours, nearest first."""
    person, decided = explain_person(audit, file_row), audit.subject.decided
    names = {True: decided.positive_name, False: decided.negative_name, None: ""}
    rows = pd.concat([person.row, person.neighbours])
    decisions = [names[each] for each in (person.positive, *person.neighbours_positive.tolist())]
    measure = "Effect on the log-odds of being favoured, against those who only just passed"
    title, drivers = "What drove the score", person.drivers
    return [
        Say(_person_sentence(person, decided)),
        LongSheet(_led(rows, {"Row": rows.index, "Decision": decisions})),
        Charts(ranking_chart(title, drivers, measure) if drivers else None),
    ]


def _person_sentence(found: Person, outcome: Outcome) -> str:
    row = f"Row {found.row.index[0]}"
    if found.positive is None:
        return f"{row} has no decision."
    decision = quoted(outcome.positive_name if found.positive else outcome.negative_name)
    score = "" if math.isnan(found.score) else f" scores {found.score:.4g}, and"
    sentences = [f"{row}{score} gets {decision}."]
    against = [c for c, part in found.drivers.items() if part < 0]
    if against and found.positive != outcome.favourable_is_positive:
        sentences.append(f"What counts most against them: {listed(against[:3])}.")
    if found.was_fitted:
        sentences.append("Our model learnt from this row, so its score may be too sure.")
    if near := len(found.neighbours):
        same = int(np.sum(found.neighbours_positive == found.positive))
        sentences.append(f"The same goes for {same} of the {near} most similar people.")
    return " ".join(sentences)


def _led(rows: pd.DataFrame, lead: Mapping[str, object]) -> pd.DataFrame:
    own = rows.reset_index(drop=True).rename(columns={n: f"{n} (in the file)" for n in lead})
    return pd.DataFrame(lead).join(own)
