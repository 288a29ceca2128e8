"""Feature columns become a sparse matrix. An encoder is plain data, so that it can be stored.

One that may be stored is fitted with `people`, each row's person, and keeps nothing that few share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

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
    """One indicator for each of `values`, where `None` is a gap. Any other value has none."""

    column: str
    values: tuple[str | None, ...]

    @classmethod
    def fit(cls, values: pd.Series, people: Ints | None = None) -> "CategoryEncoding":
        categories = as_categories(values)
        counts: Ints = np.bincount(categories.codes + 1, minlength=len(categories.categories) + 1)
        least = 1 if np.count_nonzero(counts) <= MAX_CATEGORIES else 2
        if people is not None:
            marks = indicators(categories.codes.astype(np.int32) + 1, len(counts))
            counts, least = _people_with(marks, people), LEAST_PEOPLE
        commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
        kept = np.sort(commonest[counts[commonest] >= least])
        names = (categories.categories[code - 1] if code else None for code in kept)
        return cls(str(values.name), tuple(names))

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
        known = [value or "" for value in self.values]
        by_code = matching_places([*categories.categories.tolist(), ""], known)
        return np.array(by_code, np.int32)[categories.codes]

    def transform(self, values: pd.Series) -> Matrix:
        return indicators(self.places(values), len(self.values))


@dataclass(frozen=True)
class WordEncoding:
    """One indicator for each word that a text holds."""

    column: str
    words: tuple[str, ...]

    @classmethod
    def fit(cls, values: pd.Series, people: Ints | None = None) -> "WordEncoding":
        counter = CountVectorizer(binary=True, min_df=2, max_features=MAX_WORDS)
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
_ENCODINGS: Mapping[Kind, type[Encoding]] = {
    Kind.NUMBER: NumberEncoding,
    Kind.DATE: NumberEncoding,
    Kind.CATEGORY: CategoryEncoding,
    Kind.TEXT: WordEncoding,
}


@dataclass(frozen=True)
class Encoder:
    encodings: tuple[Encoding, ...]

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, kinds: Mapping[str, Kind], people: Ints | None = None
    ) -> "Encoder":
        return cls(tuple(_ENCODINGS[kind].fit(frame[name], people) for name, kind in kinds.items()))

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
