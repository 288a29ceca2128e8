"""Feature columns become a sparse matrix. An encoder is plain data, so that it can be stored.

One that may be stored is fitted with `people`, each row's person, and keeps nothing that few share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.notices import InputError, quoted
from fairshift.privacy import LEAST_PEOPLE, rounded
from fairshift.reading.columns import Kind, Reading
from fairshift.reading.spelling import matching_places
from fairshift.reading.table import as_categories, as_numbers

MAX_CATEGORIES = 200
MAX_WORDS = 100_000
_NOISE = 1e-12  # that standardising leaves on a zero

SameAs: TypeAlias = tuple[tuple[str | None, str | None], ...]


@dataclass(frozen=True)
class NumberEncoding:
    """A standardised number. A gap counts as the mean, and is flagged if fitting saw any.

    `reading` is how the column's text was read, so that new rows can be read alike.
    """

    column: str
    mean: float
    scale: float
    flags_missing: bool
    is_date: bool
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def fit(cls, values: pd.Series, people: Ints | None = None) -> "NumberEncoding":
        numbers = as_numbers(values)
        known = numbers[~np.isnan(numbers)]
        if not len(known) or known.min() == known.max():
            mean, scale = known[:1].sum(), 1.0
        else:
            size = np.abs(known).max()  # dividing first keeps the squares from overflowing
            mean, scale = size * (known / size).mean(), size * (known / size).std()
        if people is not None and len(known) and _tells_of_few(numbers, people):
            scale = rounded(np.array(scale if np.ptp(known) else abs(mean)), 0, 1).item() or 1.0
            mean = scale * np.rint(mean / scale)
        return cls(
            str(values.name),
            float(mean),
            float(scale) or 1.0,
            len(known) < len(numbers),
            values.dtype.kind == "M",
        )

    @property
    def names(self) -> list[str]:
        return [self.column, f"{self.column} is missing"] if self.flags_missing else [self.column]

    def standard(self, numbers: Floats) -> Floats:
        return (numbers - self.mean) / self.scale

    def own_units(self, standard: Floats) -> Floats:
        numbers = standard * self.scale + self.mean
        return np.where(np.abs(numbers) < _NOISE * abs(self.mean), 0, numbers)

    def transform(self, values: pd.Series) -> Matrix:
        if self.is_date != (values.dtype.kind == "M") and values.notna().any():
            wanted = "dates" if self.is_date else "numbers"
            example = "2024-01-31" if self.is_date else "12.5"
            raise InputError(
                f"Column {quoted(self.column)} must hold {wanted}, as it did in training. "
                f"Write its values like {example}."
            )
        numbers = as_numbers(values)
        missing = np.isnan(numbers)
        standard = np.where(missing, 0.0, self.standard(numbers))
        if self.flags_missing:
            return indicators(missing.astype(np.int32), 2, standard + missing)
        return indicators(np.zeros(len(numbers), np.int32), 1, standard)


@dataclass(frozen=True)
class CategoryEncoding:
    """One indicator for each of `values`, where `None` is a gap. Any other value has none.

    `same_as` pairs each value that is merged away with the one that it is read as.
    """

    column: str
    values: tuple[str | None, ...]
    same_as: SameAs = ()

    @classmethod
    def fit(
        cls, values: pd.Series, people: Ints | None = None, same_as: SameAs = ()
    ) -> "CategoryEncoding":
        categories = as_categories(values)
        names = [None, *categories.categories]
        homes = np.arange(len(names))
        for merged, home in same_as:
            homes[names.index(merged)] = names.index(home)
        codes = homes[categories.codes + 1]
        counts: Ints = np.bincount(codes, minlength=len(names))
        least = 1 if np.count_nonzero(counts) <= MAX_CATEGORIES else 2
        if people is not None:
            marks = indicators(codes.astype(np.int32), len(counts))
            counts, least = _people_with(marks, people), LEAST_PEOPLE
        commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
        kept = np.sort(commonest[counts[commonest] >= least])
        known = tuple(names[code] for code in kept)
        return cls(str(values.name), known, tuple(pair for pair in same_as if pair[1] in known))

    def read_as(self, value: str | None) -> list[str | None]:
        """One of its values, and those that are merged with it."""
        return [value, *(merged for merged, home in self.same_as if home == value)]

    @property
    def names(self) -> list[str]:
        return [
            f"{self.column} is missing" if value is None else f"{self.column} = {value}"
            for value in self.values
        ]

    def places(self, values: pd.Series) -> Ints:
        """Each row's place in `self.values`, or -1."""
        if not self.values:
            return np.full(len(values), -1, np.int32)
        categories = as_categories(values)
        known = [value or "" for value in (*self.values, *(merged for merged, _ in self.same_as))]
        homes = [*range(len(self.values)), *(self.values.index(h) for _, h in self.same_as), -1]
        by_code = matching_places([*categories.categories.tolist(), ""], known)
        return np.array(homes, np.int32)[by_code][categories.codes]

    def unified(self, cells: pd.Series) -> pd.Series:
        """A caller's own cells, in which each merged value gives way to the one it is read as."""
        is_number = cells.dtype.kind in "iuf"
        typed = cells.astype(float) if is_number else cells.astype("str").astype("category")
        places = CategoryEncoding(self.column, tuple(each for each, _ in self.same_as)).places(
            typed
        )
        unified = cells.astype(object).copy()
        for at, (_, home) in enumerate(self.same_as):
            own = float(home) if is_number and home else home
            unified[places == at] = np.nan if own is None else own
        return unified.astype("category") if cells.dtype == "category" else unified.infer_objects()

    def transform(self, values: pd.Series) -> Matrix:
        return indicators(self.places(values), len(self.values))


@dataclass(frozen=True)
class WordEncoding:
    """One indicator for each word that a text holds."""

    column: str
    words: tuple[str, ...]

    @classmethod
    def fit(
        cls, values: pd.Series, people: Ints | None = None, dropped: Sequence[str] = ()
    ) -> "WordEncoding":
        counter = CountVectorizer(
            binary=True, min_df=2, max_features=MAX_WORDS, stop_words=list(dropped)
        )
        try:
            marks = counter.fit_transform(_texts(values))
        except ValueError:  # no word occurs twice
            return cls(str(values.name), ())
        words = counter.get_feature_names_out()
        if people is not None:
            words = words[_people_with(marks, people) >= LEAST_PEOPLE]
        return cls(str(values.name), tuple(words))

    @property
    def names(self) -> list[str]:
        return [f"{self.column} has “{word}”" for word in self.words]

    def transform(self, values: pd.Series) -> Matrix:
        if not self.words:
            return sparse.csr_array((len(values), 0))
        counter = CountVectorizer(binary=True, vocabulary=self.words, dtype=np.float64)
        return sparse.csr_array(counter.transform(_texts(values)))


Encoding = NumberEncoding | CategoryEncoding | WordEncoding


def _fitted(values: pd.Series, kind: Kind, people: Ints | None, same_as: SameAs) -> Encoding:
    if kind is Kind.CATEGORY:
        return CategoryEncoding.fit(values, people, same_as)
    if kind is Kind.TEXT:
        return WordEncoding.fit(values, people, [str(word) for word, _ in same_as])
    return NumberEncoding.fit(values, people)


@dataclass(frozen=True)
class Encoder:
    encodings: tuple[Encoding, ...]

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        kinds: Mapping[str, Kind],
        people: Ints | None = None,
        same_as: Mapping[str, SameAs] | None = None,
    ) -> "Encoder":
        """`same_as` has, by column, the values to merge or the words to drop."""
        merged = same_as or {}
        return cls(tuple(_fitted(frame[c], kinds[c], people, merged.get(c, ())) for c in kinds))

    def unified(self, columns: pd.DataFrame) -> pd.DataFrame:
        """For a pipeline, which reads the table's own cells and must not tell merged ones apart."""
        merging = (e for e in self.encodings if isinstance(e, CategoryEncoding) and e.same_as)
        changed = {e.column: e.unified(columns[e.column]) for e in merging if e.column in columns}
        return columns.assign(**changed) if changed else columns

    def reading_by(self, readings: Mapping[str, Reading]) -> "Encoder":
        return Encoder(
            tuple(
                replace(each, reading=readings.get(each.column, Reading()))
                if isinstance(each, NumberEncoding)
                else each
                for each in self.encodings
            )
        )

    @property
    def names(self) -> Sequence[str]:
        return [name for encoding in self.encodings for name in encoding.names]

    @property
    def spans(self) -> list[Ints]:
        """The places of each column's features."""
        ends = np.cumsum([len(encoding.names) for encoding in self.encodings])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @property
    def columns(self) -> list[str]:
        return [encoding.column for encoding in self.encodings]

    def encoding_of(self, column: str) -> Encoding:
        return self.encodings[self.columns.index(column)]

    def span_of(self, column: str) -> Ints:
        return self.spans[self.columns.index(column)]

    def transform(self, frame: pd.DataFrame) -> Matrix:
        blocks = [encoding.transform(frame[encoding.column]) for encoding in self.encodings]
        return sparse.hstack(blocks, format="csr")


def indicators(places: Ints, width: int, entries: Floats | None = None) -> Matrix:
    """A 1, or else its entry, in each row's place. A row whose place is -1 is empty."""
    has_one = places >= 0
    starts = np.concatenate([[0], np.cumsum(has_one)]).astype(np.int32)
    filled = np.ones(starts[-1]) if entries is None else entries[has_one]
    return sparse.csr_array((filled, places[has_one], starts), (len(places), width))


def _people_with(marks: Matrix, people: Ints) -> Ints:
    """For each indicator, how many people have it in any of their rows."""
    rows = np.arange(len(people))
    by_person = sparse.csr_array((np.ones(len(rows)), (people, rows))) @ sparse.csr_array(marks)
    return np.bincount(by_person.indices, minlength=marks.shape[1])


def _tells_of_few(numbers: Floats, people: Ints) -> bool:
    """Whether so few have a number, or an unusual one, that the mean and scale give theirs."""
    is_known = ~np.isnan(numbers)
    unusual = is_known & (numbers != np.median(numbers[is_known]))
    return any(0 < len(pd.unique(people[rows])) < LEAST_PEOPLE for rows in (is_known, unusual))


def _texts(values: pd.Series) -> list[str]:
    return pd.Series(as_categories(values)).astype(str).fillna("").tolist()
