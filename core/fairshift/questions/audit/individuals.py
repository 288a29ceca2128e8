"""Individual fairness, by nearest neighbours in the encoded features (Euclidean distance).

It gives the share of people whose nearest neighbour got the other decision, and shows one person
beside those most like them.
"""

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
from fairshift.notices import InputError
from fairshift.people.encoding import Encoder
from fairshift.people.labels import Outcome
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.render import formats
from fairshift.render.blocks import Block, Charts, Folded, Heading, LongSheet, Say
from fairshift.render.charts import ranking_chart
from fairshift.text import Column, Text, listed

# The search takes time in proportion to the product of these two.
MOST_ASKED = 2000  # rows whose nearest neighbour is looked for
MOST_SEARCHED = 20_000  # rows among which it is looked for
_MOST_DENSE_FEATURES = 500  # a wider matrix stays sparse, to bound its memory
_MEGABYTES_AT_ONCE = 16  # for each chunk of the distance matrix
# So many of each fit on a screen.
_PAIRS_SHOWN = 5
_NEIGHBOURS_SHOWN = 5
_REASONS_SHOWN = 3
LIMITS = (
    "Only recorded attributes can be checked. Every figure takes the recorded outcomes as the "
    "truth, though they may hold past bias. No figure says whether this should be predicted at all."
)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`differing` is the share of rows whose nearest neighbour got the other decision.

    The neighbour was sought among `searched` rows. `closest` has the most alike pairs of rows whose
    decisions differ, with shape (pairs, 2).
    """

    differing: Rate
    searched: int
    closest: Ints


def compare_neighbours(X: Matrix, decisions: Mask, people: Ints) -> Neighbours:
    """Return how often a row's nearest neighbour got the other decision.

    Only the first rows are used, so they should come in random order. `people` has each row's
    person id: a row's neighbour is always someone else's row.
    """
    searched = X[:MOST_SEARCHED]
    if searched.shape[1] <= _MOST_DENSE_FEATURES:
        searched = searched.toarray()
    asked = np.arange(min(searched.shape[0], MOST_ASKED))

    def nearest_other_person(distances: Floats, start: int) -> tuple[Floats, Ints]:
        chunk_people = people[start : start + len(distances), None]
        distances[chunk_people == people[:MOST_SEARCHED]] = np.inf
        return distances.min(axis=1), distances.argmin(axis=1)

    chunks = pairwise_distances_chunked(
        searched[asked],
        searched,
        reduce_func=nearest_other_person,
        working_memory=_MEGABYTES_AT_ONCE,
        squared=True,
    )
    distance, neighbour = map(np.concatenate, zip(*chunks, strict=True))
    differs = decisions[asked] != decisions[neighbour]
    nearest_first = asked[differs][np.argsort(distance[differs], kind="stable")]
    # Two rows that are each other's neighbour make one pair.
    pairs = dict.fromkeys(tuple(sorted((row, neighbour[row]))) for row in nearest_first)
    closest = np.array(list(pairs)[:_PAIRS_SHOWN], dtype=int).reshape(-1, 2)
    return Neighbours(Rate(differs.sum(), len(asked)), searched.shape[0], closest)


def similar_people(audit: Audit, seed: int) -> Neighbours | None:
    """Return the comparison on a random sample, or None with no second person or no feature.

    The closest pairs are given as indices into the audited rows.
    """
    subject = audit.subject
    sample = subject.shuffled(seed)[:MOST_SEARCHED]
    # The draws from a row of counts are different people, unless the row names one.
    person_ids = subject.people.sampling.person_ids
    people = np.arange(len(sample)) if person_ids is None else person_ids[sample]
    if len(np.unique(people)) < 2:
        return None
    X = _encoded(subject.cohort, subject.rows[sample])
    if X is None:
        return None
    neighbours = compare_neighbours(X, audit.decisions[sample], people)
    return replace(neighbours, closest=sample[neighbours.closest])


def _encoded(cohort: Cohort, rows: Ints) -> Matrix | None:
    """Return these rows' encoded features, or None if there are none."""
    if not cohort.features:
        return None
    frame = cohort.feature_frame(rows)
    X = Encoder.fit(frame, cohort.features).transform(frame)
    return X if X.shape[1] else None


@dataclass(frozen=True, eq=False)
class Person:
    """One row of the table, with its decision and its nearest neighbours.

    `score` is NaN for a column of decisions, and `positive` is None if the row has no decision.
    `was_fitted` says that our model was trained on this row. `drivers` has each column's
    contribution to the log-odds of the favourable decision, the largest first. `neighbours` are the
    nearest audited rows, each of a different person, and `neighbours_positive` their decisions.
    """

    row: pd.DataFrame
    score: float
    positive: bool | None
    was_fitted: bool
    drivers: dict[str, float]
    neighbours: pd.DataFrame
    neighbours_positive: Mask


def has_individuals(audit: Audit) -> bool:
    """Return whether each row is one person, as it is not in a table of counts."""
    return not audit.subject.cohort.roles.count


def explain_person(audit: Audit, file_row: int) -> Person:
    """Return the person in a row, which is numbered as in the user's file."""
    subject = audit.subject
    cohort = subject.cohort
    if not has_individuals(audit):
        message = Text(
            "Each row of this table stands for the number of people in {count}, so it is not one "
            "person. To look at one person, use a table with a row for each.",
            count=Column(str(cohort.roles.count)),
        )
        raise InputError(message, "count")
    matches = _rows_numbered(cohort, file_row)
    audited = np.flatnonzero(np.isin(subject.rows, matches))
    is_audited = len(audited) > 0
    row = subject.rows[audited[0]] if is_audited else matches[0]

    score = np.nan
    positive = None
    contributions: dict[str, float] = {}
    if subject.model:  # it can also score a row that is not among the audited ones
        score, contributions = _score_and_contributions(*subject.model, row)
        positive = bool(score >= audit.threshold)
    if is_audited:
        score = subject.own.raw[audited[0]] if subject.has_scores else np.nan
        positive = bool(audit.decisions[audited[0]])
    neighbours = _nearest_people(subject, row)
    return Person(
        row=cohort.frame.iloc[[row]],
        score=float(score),
        positive=positive,
        was_fitted=subject.model is not None and not is_audited,
        drivers=contributions,
        neighbours=cohort.frame.iloc[subject.rows[neighbours]],
        neighbours_positive=audit.decisions[neighbours],
    )


def _rows_numbered(cohort: Cohort, file_row: int) -> Ints:
    """Return the cohort's rows that came from this row of the file. Refuse if there is none."""
    numbers = cohort.frame.index.to_numpy()
    matches = np.flatnonzero(numbers == file_row)
    if not len(matches):
        nearest = numbers[np.abs(numbers - file_row).argmin()]
        template = "Row {row:.0f} holds nobody, or is filtered out. Try row {nearest:.0f}."
        raise InputError(Text(template, row=file_row, nearest=nearest))
    return matches


def _score_and_contributions(
    result: Tradeoff, point: int, row: int
) -> tuple[float, dict[str, float]]:
    """Return a row's score at a point of the frontier, and each column's contribution to it.

    They come from the fold that held the row out, if one did, and else from the final model.
    """
    folds = zip(result.split.folds, result.frontier.folds, strict=True)
    held_out_fit = next((fitted for fold, fitted in folds if row in fold.scored), None)
    model = result.exported(point, held_out_fit)
    person = result.cohort.frame[model.features].iloc[[row]]
    features = Features(model.path.encoder.transform(person), person)
    score = model.path.scores(model.path.inputs(features), 0)
    contributions = zip(model.features, model.towards_favourable(person)[0].tolist(), strict=True)
    return float(score[0]), dict(sorted(contributions, key=lambda item: -abs(item[1])))


def _nearest_people(subject: ScoredRows, row: int) -> Ints:
    """Return the audited rows nearest to a row of the cohort, one for each other person.

    They are indices into the audited rows, the nearest first.
    """
    cohort = subject.cohort
    people = cohort.person_ids[subject.rows]
    is_same_row = cohort.frame.index[subject.rows] == cohort.frame.index[row]
    is_same_person = people == cohort.person_ids[row]
    others = np.flatnonzero(~is_same_row & ~is_same_person)
    X = _encoded(cohort, np.append(row, subject.rows[others])) if len(others) else None
    if X is None:
        return others[:0]
    distances = euclidean_distances(X[[0]], X[1:], squared=True)[0]
    nearest_first = others[np.argsort(distances, kind="stable")]
    is_repeat = pd.Index(people[nearest_first]).duplicated()
    return nearest_first[~is_repeat][:_NEIGHBOURS_SHOWN]


def similar_blocks(audit: Audit, seed: int) -> list[Block]:
    """Return how often similar people get different decisions, and the closest such pairs."""
    blocks: list[Block] = [Heading("Similar people, different decisions")]
    neighbours = similar_people(audit, seed)
    if neighbours is None:
        why = "The table has no other people, or no other columns by which to say who is similar."
        return [*blocks, Say(why)]
    blocks.append(_differing_sentences(neighbours, audit.subject.people.headcount))
    paired = neighbours.closest.ravel()
    if len(paired):
        rows = audit.subject.cohort.frame.iloc[audit.subject.rows[paired]]
        pair_numbers = np.arange(len(paired)) // 2 + 1
        leading = {"Pair": pair_numbers, "Row": rows.index, "Selected": audit.favoured[paired]}
        table = LongSheet(_with_leading_columns(rows, leading))
        blocks.append(Folded("The closest such pairs", [table]))
    return blocks


def _differing_sentences(neighbours: Neighbours, headcount: int) -> Say:
    differing = neighbours.differing
    share = Text(
        "{share} of people get a different decision from the person most like them, going by the "
        "unprotected columns.",
        share=formats.share(float(differing.value)),
    )
    if differing.size >= headcount:
        return Say(share)
    template = "That is from a sample of {asked} people, matched among {searched}."
    return Say(share, Text(template, asked=differing.size, searched=neighbours.searched))


def person_blocks(audit: Audit, file_row: int) -> list[Block]:
    """Return one person's decision, a table of them and their neighbours, and their reasons."""
    person = explain_person(audit, file_row)
    decided = audit.subject.decided
    names = {True: decided.positive_name, False: decided.negative_name, None: ""}
    rows = pd.concat([person.row, person.neighbours])
    decisions = [names[each] for each in (person.positive, *person.neighbours_positive.tolist())]
    chart = None
    if person.drivers:
        chart = ranking_chart(
            "What drove the score, compared with people who were only just selected",
            {Column(name): size for name, size in person.drivers.items()},
            "Contribution to the score (log-odds of being selected)",
        )
    return [
        Say(*_person_sentences(person, decided)),
        LongSheet(_with_leading_columns(rows, {"Row": rows.index, "Decision": decisions})),
        Charts(chart),
    ]


def _person_sentences(person: Person, decided: Outcome) -> list[Text]:
    row = person.row.index[0]
    if person.positive is None:
        return [Text("Row {row:.0f} has no decision.", row=row)]
    decision = decided.positive_label if person.positive else decided.negative_label
    template = "Row {row:.0f} has a score of {score:.4g}, and the decision {decision}."
    if math.isnan(person.score):
        template = "Row {row:.0f} has the decision {decision}."
    lines = [Text(template, row=row, score=person.score, decision=decision)]
    is_refused = person.positive != decided.favourable_is_positive
    against = [column for column, contribution in person.drivers.items() if contribution < 0]
    if is_refused and against:
        columns = listed(Column, against[:_REASONS_SHOWN])
        lines.append(Text("What counts most against this person: {columns}.", columns=columns))
    if person.was_fitted:
        lines.append(Text("Our model was trained on this row, so its score may be overconfident."))
    if len(person.neighbours):
        same = int(np.sum(person.neighbours_positive == person.positive))
        template = "Of the {similar} most similar people, {same} got the same decision."
        lines.append(Text(template, similar=len(person.neighbours), same=same))
    return lines


def _with_leading_columns(rows: pd.DataFrame, leading: Mapping[str, object]) -> pd.DataFrame:
    """Return the file's rows after some columns of ours. A column whose name clashes is renamed."""
    renamed = {name: f"{name} (in the file)" for name in leading}
    return pd.DataFrame(leading).join(rows.reset_index(drop=True).rename(columns=renamed))
