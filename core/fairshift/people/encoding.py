"""Encode feature columns as a sparse matrix: standardised numbers, one-hot categories, and words.

This does the work of scikit-learn's `StandardScaler`, `OneHotEncoder` and `CountVectorizer`. But an
encoder here is plain data, so that it can be saved in a model file.

For disclosure control, each `fit` takes `people`: an id for each row's person. With it, an encoding
keeps no category, word or exact mean that rests on fewer than `LEAST_PEOPLE` people.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.notices import InputError
from fairshift.privacy import LEAST_PEOPLE, rounded
from fairshift.reading.columns import Kind, Reading
from fairshift.reading.spelling import matching_indices
from fairshift.reading.table import as_categories, as_numbers
from fairshift.text import Column, Text
from fairshift.threads import in_parallel

# For one column. They bound the width of the matrix.
MAX_CATEGORIES = 200
MAX_WORDS = 100_000
_BLOCK_ROWS = 60_000  # a longer table's columns are joined in blocks, which is twice as quick
_ROUNDING_ERROR = 1e-12  # relative to the mean: what standardising and undoing it leave on a zero

SameAs: TypeAlias = tuple[tuple[str | None, str | None], ...]
"""Pairs of a category that is merged away and the one that it is read as. None is a missing value.

For a column of text, each pair is a word to drop, and None.
"""


@dataclass(frozen=True)
class NumberEncoding:
    """A standardised number or date, in which a missing value is imputed with the mean.

    If training saw a missing value, the encoding `flags_missing` in a second feature. `reading` is
    how the column's text was parsed, so that new rows can be parsed alike.
    """

    column: str
    mean: float
    scale: float
    flags_missing: bool
    is_date: bool
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def fit(cls, values: pd.Series, people: Ints | None = None) -> "NumberEncoding":
        """Learn the mean and scale, and round both coarsely if they would disclose a value."""
        numbers = as_numbers(values)
        known = numbers[~np.isnan(numbers)]
        mean, scale = _mean_and_scale(known)
        if people is not None and len(known) and _moments_disclose(numbers, people):
            is_constant = not np.ptp(known)
            size = abs(mean) if is_constant else scale
            scale = rounded(np.array(size), spread=0, digits=1).item() or 1.0
            mean = scale * np.rint(mean / scale)
        return cls(
            column=str(values.name),
            mean=float(mean),
            scale=float(scale) or 1.0,
            flags_missing=len(known) < len(numbers),
            is_date=values.dtype.kind == "M",
        )

    @property
    def names(self) -> list[str]:
        """The name of each feature, as a model file stores it."""
        if self.flags_missing:
            return [self.column, f"{self.column} is missing"]
        return [self.column]

    def standard(self, numbers: Floats) -> Floats:
        """Return the numbers as z-scores."""
        return (numbers - self.mean) / self.scale

    def own_units(self, standard: Floats) -> Floats:
        """Return z-scores in the column's own units, with a 0 restored exactly."""
        numbers = standard * self.scale + self.mean
        is_zero = np.abs(numbers) < _ROUNDING_ERROR * abs(self.mean)
        return np.where(is_zero, 0, numbers)

    def transform(self, values: pd.Series) -> Matrix:
        """Return a column of z-scores, and a 0/1 column of missing values if it `flags_missing`."""
        self._check_kind(values)
        numbers = as_numbers(values)
        is_missing = np.isnan(numbers)
        z_scores = np.where(is_missing, 0.0, self.standard(numbers))
        if not self.flags_missing:
            return indicators(np.zeros(len(numbers), np.int32), 1, z_scores)
        # A row has one entry: its z-score in the first column, or else a 1 in the second.
        return indicators(is_missing.astype(np.int32), 2, z_scores + is_missing)

    def _check_kind(self, values: pd.Series) -> None:
        """Refuse dates in place of numbers, or the reverse. An empty column can be either."""
        holds_dates = values.dtype.kind == "M"
        if holds_dates == self.is_date or not values.notna().any():
            return
        if self.is_date:
            template = (
                "Column {column} must hold dates, as it did in training. Write its values like "
                "2024-01-31."
            )
        else:
            template = (
                "Column {column} must hold numbers, as it did in training. Write its values like "
                "12.5."
            )
        raise InputError(Text(template, column=Column(self.column)))


@dataclass(frozen=True)
class CategoryEncoding:
    """One indicator for each of `values`, where None is missing. Any other value encodes as zeros.

    `same_as` pairs each value that is merged away with the one that it is read as.
    """

    column: str
    values: tuple[str | None, ...]
    same_as: SameAs = ()

    @classmethod
    def fit(
        cls, values: pd.Series, people: Ints | None = None, same_as: SameAs = ()
    ) -> "CategoryEncoding":
        """Merge the categories in `same_as`, and keep up to `MAX_CATEGORIES` of the commonest."""
        categories = as_categories(values)
        names = [None, *categories.categories]
        code_after_merging = np.arange(len(names))
        for merged, target in same_as:
            code_after_merging[names.index(merged)] = names.index(target)
        codes = code_after_merging[categories.codes + 1]  # a missing value's −1 becomes 0

        counts: Ints
        if people is None:
            counts = np.bincount(codes, minlength=len(names))
            has_room_for_all = np.count_nonzero(counts) <= MAX_CATEGORIES
            least_count = 1 if has_room_for_all else 2
        else:
            counts = people_by_code(codes, len(names), people)
            least_count = LEAST_PEOPLE
        commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
        kept_codes = np.sort(commonest[counts[commonest] >= least_count])
        kept = tuple(names[code] for code in kept_codes)
        kept_merges = tuple((merged, target) for merged, target in same_as if target in kept)
        return cls(str(values.name), kept, kept_merges)

    def read_as(self, value: str | None) -> list[str | None]:
        """Return one of its `values`, followed by those that are merged into it."""
        return [value, *(merged for merged, target in self.same_as if target == value)]

    @property
    def names(self) -> list[str]:
        """The name of each feature, as a model file stores it."""
        return [
            f"{self.column} is missing" if value is None else f"{self.column} = {value}"
            for value in self.values
        ]

    def places(self, values: pd.Series) -> Ints:
        """Return the index in `self.values` of each row's value, or −1 for an unknown value."""
        if not self.values:
            return np.full(len(values), -1, np.int32)
        # Each spelling that is known, and the index that it stands for. A missing value is "".
        spellings = [value or "" for value in self.values]
        indices = list(range(len(self.values)))
        for merged, target in self.same_as:
            spellings.append(merged or "")
            indices.append(self.values.index(target))

        # Both look-ups end in an entry for −1: a missing value, and then a value with no match.
        categories = as_categories(values)
        spelling_by_code = matching_indices([*categories.categories.tolist(), ""], spellings)
        index_by_code = np.array([*indices, -1], np.int32)[spelling_by_code]
        return index_by_code[categories.codes]

    def unified(self, cells: pd.Series) -> pd.Series:
        """Return a caller's untyped cells, with each merged value replaced by its target."""
        if cells.dtype == "category":  # unify the few categories, and not the many rows
            codes, distinct = pd.factorize(cells, use_na_sentinel=False)
            unified = self._unified(pd.Series(distinct, name=cells.name)).astype("category")
            return unified.take(codes).set_axis(cells.index)
        return self._unified(cells).infer_objects()

    def _unified(self, cells: pd.Series) -> pd.Series:
        """As `unified`, but as a column of objects."""
        is_number = cells.dtype.kind in "iuf"
        typed = cells.astype(float) if is_number else cells.astype("str").astype("category")
        merged_values = tuple(merged for merged, _ in self.same_as)
        merge_of_row = CategoryEncoding(self.column, merged_values).places(typed)

        unified = cells.astype(object).copy()
        for merge, (_, target) in enumerate(self.same_as):
            if target is None:
                unified[merge_of_row == merge] = np.nan
            elif is_number and target:
                unified[merge_of_row == merge] = float(target)
            else:
                unified[merge_of_row == merge] = target
        return unified

    def transform(self, values: pd.Series) -> Matrix:
        return indicators(self.places(values), len(self.values))


@dataclass(frozen=True)
class WordEncoding:
    """A binary bag of words: one indicator for each of `words` that a text holds."""

    column: str
    words: tuple[str, ...]

    @classmethod
    def fit(
        cls, values: pd.Series, people: Ints | None = None, dropped: Sequence[str] = ()
    ) -> "WordEncoding":
        """Learn the words that at least two rows have, other than those to be `dropped`."""
        vectoriser = CountVectorizer(
            binary=True, min_df=2, max_features=MAX_WORDS, stop_words=list(dropped)
        )
        try:
            has_word = vectoriser.fit_transform(_texts(values))
        except ValueError:  # no word occurs twice
            return cls(str(values.name), ())
        words = vectoriser.get_feature_names_out()
        if people is not None:
            words = words[_people_with(has_word, people) >= LEAST_PEOPLE]
        return cls(str(values.name), tuple(words))

    @property
    def names(self) -> list[str]:
        """The name of each feature, as a model file stores it.

        The quotation marks are part of that file's format, which is checked when it is read.
        """
        return [f"{self.column} has \u201c{word}\u201d" for word in self.words]

    def transform(self, values: pd.Series) -> Matrix:
        if not self.words:
            return sparse.csr_array((len(values), 0))
        vectoriser = CountVectorizer(binary=True, vocabulary=self.words, dtype=np.float64)
        return sparse.csr_array(vectoriser.transform(_texts(values)))


Encoding = NumberEncoding | CategoryEncoding | WordEncoding


def _fit_encoding(values: pd.Series, kind: Kind, people: Ints | None, same_as: SameAs) -> Encoding:
    if kind is Kind.CATEGORY:
        return CategoryEncoding.fit(values, people, same_as)
    if kind is Kind.TEXT:
        return WordEncoding.fit(values, people, dropped=[str(word) for word, _ in same_as])
    return NumberEncoding.fit(values, people)


@dataclass(frozen=True)
class Encoder:
    """An encoding for each column, with their features side by side as in `ColumnTransformer`."""

    encodings: tuple[Encoding, ...]

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        kinds: Mapping[str, Kind],
        people: Ints | None = None,
        same_as: Mapping[str, SameAs] | None = None,
    ) -> "Encoder":
        """Fit an encoding to each column in `kinds`.

        `same_as` has, by column, the values to merge or the words to drop.
        """
        merges = same_as or {}
        encodings = (
            _fit_encoding(frame[column], kind, people, merges.get(column, ()))
            for column, kind in kinds.items()
        )
        return cls(tuple(encodings))

    def unified(self, columns: pd.DataFrame) -> pd.DataFrame:
        """Return the columns with each merged category replaced by its target.

        A user's pipeline reads raw cells, and must not be able to tell merged categories apart.
        """
        changed = {}
        for encoding in self.encodings:
            if not isinstance(encoding, CategoryEncoding):
                continue
            if encoding.same_as and encoding.column in columns:
                changed[encoding.column] = encoding.unified(columns[encoding.column])
        return columns.assign(**changed) if changed else columns

    def reading_by(self, readings: Mapping[str, Reading]) -> "Encoder":
        """Return an encoder that remembers each number's decimal mark or date order."""
        encodings = []
        for encoding in self.encodings:
            if isinstance(encoding, NumberEncoding):
                encoding = replace(encoding, reading=readings.get(encoding.column, Reading()))
            encodings.append(encoding)
        return Encoder(tuple(encodings))

    @property
    def names(self) -> Sequence[str]:
        """The name of every feature, in the order of the matrix."""
        return [name for encoding in self.encodings for name in encoding.names]

    @property
    def spans(self) -> list[Ints]:
        """For each of the table's columns, the indices of its features in the matrix."""
        ends = np.cumsum([len(encoding.names) for encoding in self.encodings])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @property
    def columns(self) -> list[str]:
        return [encoding.column for encoding in self.encodings]

    def encoding_of(self, column: str) -> Encoding:
        return self.encodings[self.columns.index(column)]

    def span_of(self, column: str) -> Ints:
        """Return the indices of one column's features in the matrix."""
        return self.spans[self.columns.index(column)]

    def transform(self, frame: pd.DataFrame) -> Matrix:
        jobs = [partial(each.transform, frame[each.column]) for each in self.encodings]
        if len(frame) <= _BLOCK_ROWS:
            return sparse.hstack([job() for job in jobs], format="csr")
        by_column = in_parallel(jobs)

        def block_from(start: int) -> Matrix:
            rows = slice(start, start + _BLOCK_ROWS)
            return sparse.hstack([features[rows] for features in by_column], format="csr")

        blocks = [partial(block_from, start) for start in range(0, len(frame), _BLOCK_ROWS)]
        return sparse.vstack(in_parallel(blocks), format="csr")


def indicators(places: Ints, width: int, entries: Floats | None = None) -> Matrix:
    """Return a sparse one-hot matrix of `width` columns, in which row i has a 1 at `places[i]`.

    With `entries`, it has `entries[i]` in place of the 1. A row whose place is −1 is empty.
    """
    has_entry = places >= 0
    row_starts = np.zeros(len(places) + 1, np.int32)
    np.cumsum(has_entry, dtype=np.int32, out=row_starts[1:])
    stored = np.ones(row_starts[-1]) if entries is None else entries[has_entry]
    return sparse.csr_array((stored, places[has_entry], row_starts), shape=(len(places), width))


def _mean_and_scale(numbers: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation. With no spread, the scale is 1."""
    if not len(numbers) or numbers.min() == numbers.max():
        return numbers[:1].sum(), 1.0  # the one value, or 0 if there is none
    largest = np.abs(numbers).max()
    shrunk = numbers / largest  # so that the squares cannot overflow
    return largest * shrunk.mean(), largest * shrunk.std()


def people_by_code(codes: Ints | Mask, n_codes: int, people: Ints) -> Ints:
    """Return, for each code from 0, how many distinct people have it in any of their rows."""
    has_one_row_each = (people[1:] > people[:-1]).all()  # as it is where no person is named
    if has_one_row_each:
        return np.bincount(codes, minlength=n_codes)
    return _people_with(indicators(codes.astype(np.int32), n_codes), people)


def _people_with(features: Matrix, people: Ints) -> Ints:
    """Return, for each 0/1 feature, how many distinct people have it in any of their rows."""
    rows = np.arange(len(people))
    person_by_row = sparse.csr_array((np.ones(len(rows)), (people, rows)))
    person_by_feature = person_by_row @ sparse.csr_array(features)
    return np.bincount(person_by_feature.indices, minlength=features.shape[1])


def _moments_disclose(numbers: Floats, people: Ints) -> bool:
    """Return whether the exact mean and scale could give away somebody's value.

    They could if very few people have a value at all, or have one other than the median.
    """
    is_known = ~np.isnan(numbers)
    is_unusual = is_known & (numbers != np.median(numbers[is_known]))
    n_people = [people_by_code(rows, 2, people)[1] for rows in (is_known, is_unusual)]
    return any(0 < count < LEAST_PEOPLE for count in n_people)


def _texts(values: pd.Series) -> list[str]:
    return pd.Series(as_categories(values)).astype(str).fillna("").tolist()
