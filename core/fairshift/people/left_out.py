"""Find columns that no model should be trained on: identifiers, names, and leaks of the answer.

Identifiers and names are found by heuristics on the heading and the values. A leak is measured by
the AUC of one column alone, with two-fold target encoding.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key, name_words
from fairshift.reading.table import Table, as_categories, as_numbers
from fairshift.text import Text
from fairshift.vocabulary import plain, words

GIVES_AWAY = 0.98  # the AUC at which one column alone all but settles the answer
_LEAST_ROWS = 20  # fewer are too little evidence, of an identifier or of an AUC
_MOST_ROWS_FOR_AUC = 20_000  # a longer table is sampled, for speed
_RANK_BINS = 20  # for a number, so that an effect that is not monotonic shows too

# Identifiers.
_MANY_IDS = 99  # distinct values that suffice under an id's heading, however long the table
_MOST_ROWS_AN_ID = 20  # on average, in a shorter table; an id repeats if a person has many rows
_NEARLY_UNIQUE = 0.95  # distinct values for each row, which leaves room for a few duplicates
_EVENLY_SPACED = 0.9  # of the steps between sorted values, which leaves room for deleted rows
_ID_DIGITS = 7  # few amounts are so long, and yet all of one length and never alike
_NAMED_AS_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|key)[\W_\d]*$|^(?i:id|uuid)[\W_]|[a-z](Id|ID)$|(?i:id[\W_]n(o|r|um))"
)
_NAMED_AS_NUMBER = re.compile(r"(?i)(no|nr|num|number|ref|reference|serial|index|#)\.?$")
_NAMED_AS_HOLDER = re.compile(
    r"(person|applicant|application|customer|client|patient|employee|student|member|user|"
    r"candidate|account|case|loan|record|subject|respondent)(id|no|nr|num|number|ref)?"
)

# Names and addresses.
_CONTACT_WORDS = frozenset(
    {"name", "email", "mail", "phone", "mobile", "address", "ssn", "passport", "iban"}
)
_OWNER_WORDS = frozenset(  # which may stand beside those, as in customer_email
    {"applicant", "candidate", "customer", "client", "patient", "employee", "student", "member"}
    | {"person", "user", "manager", "contact", "home", "street", "work", "e", "number", "no"}
)
_NAMED_AS_NAME = re.compile("(first|last|sur|given|family|full|fore)name")
_LEAST_STAFF = 4  # with fewer values, such a column may be a yes or a no
_LEAST_NAMES = 10  # a column with fewer values is taken for a category, whatever its heading
_LEAST_CONTACTS = 50  # distinct values, where most rows repeat one
_GIVEN_NAME_SHARE = 0.25  # of the values, since no list has most of the world's given names
# The distinct values that are looked at, and looked up among given names, for speed.
_MOST_VALUES = 1000
_MOST_LOOKED_UP = 200
_PROSE_SPACES = 6  # a cell with so many is a sentence, and no name
_INITIAL_OR_TITLE = re.compile(r"[A-Z]\.|(?:Dr|Prof|Mr|Mrs|Ms|Herr|Frau|Mme)\.?")
_TWO_TO_FOUR_WORDS = re.compile(r"(?:[^\W\d_][\w.'’-]*,? ){1,3}[^\W\d_][\w.'’-]*")


def left_out(table: Table, columns: Iterable[str] | None = None) -> dict[str, Text]:
    """Return each column of identifiers or names, with a phrase that says which it seems to hold.

    If `columns` are given, only those are looked at.
    """
    candidates = table.columns if columns is None else [c for c in columns if c in table.kinds]
    reasons = {}
    for column in candidates:
        values = table.frame[column]
        kind = table.kinds[column]
        if names_people(values, kind):
            reasons[column] = Text("names or addresses")
        elif is_identifier(values, kind):
            reasons[column] = Text("an identifier")
    return reasons


def is_named_as_id(column: str) -> bool:
    """Return whether a heading suggests an identifier, as `id`, `Kunden-Nr` and `patient` do."""
    last_word = plain(column).rpartition(" ")[2]
    ends_in_number = words("numbering").has(last_word)
    names_a_holder = _NAMED_AS_HOLDER.fullmatch(name_key(column))
    return bool(_NAMED_AS_ID.search(column) or ends_in_number or names_a_holder)


def is_identifier(values: pd.Series, kind: Kind) -> bool:
    """Return whether a column of categories or whole numbers seems to be an identifier.

    It is if it is named as one and has many values. Otherwise nearly all of its values must
    differ and, if they are numbers, look like serial numbers.
    """
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if is_categorical and len(values.dtype.categories) < _NEARLY_UNIQUE * _LEAST_ROWS:
        return False  # no test below passes with so few values
    known = values.dropna()
    heading = str(values.name)
    if len(known) < _LEAST_ROWS or kind in (Kind.TEXT, Kind.DATE):
        return False
    if kind is Kind.NUMBER and (known % 1 != 0).any():
        return False

    distinct = known.nunique()
    may_be_amount = kind is Kind.NUMBER and name_key(heading) in ("loan", "account")
    is_named = _NAMED_AS_ID.search(heading) or (is_named_as_id(heading) and not may_be_amount)
    many_values = max(_LEAST_ROWS, min(len(known) / _MOST_ROWS_AN_ID, _MANY_IDS))
    if is_named and distinct > many_values:
        return True
    if distinct < _NEARLY_UNIQUE * len(known):
        return False
    return kind is Kind.CATEGORY or _are_serial_numbers(known, heading)


def _are_serial_numbers(numbers: pd.Series, heading: str) -> bool:
    """Return whether whole numbers that nearly all differ are serial numbers, and no amounts.

    Being sorted is no evidence alone, since a file may be sorted by an amount.
    """
    lowest = numbers.min()
    highest = numbers.max()
    is_packed = highest - lowest < 2 * len(numbers)
    if is_packed:
        return True
    have_one_long_length = _digits(lowest) == _digits(highest) >= _ID_DIGITS
    if words("numbering").is_in(heading) or have_one_long_length:
        return True
    at_commonest_step = numbers.sort_values().diff().value_counts().max()
    if at_commonest_step > _EVENLY_SPACED * len(numbers):
        return True
    is_sorted = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return bool(is_sorted and _NAMED_AS_NUMBER.search(heading))


def _digits(number: float) -> int:
    return len(f"{abs(number):.0f}")


def single_column_auc(values: pd.Series, kind: Kind, *answers: Mask) -> float:
    """Return the highest AUC with which this column alone predicts any of the binary `answers`.

    Categories, and the quantile bins of a number, are scored by held-out target encoding. A number
    is also tried as a score itself, in either direction. Text, or too few rows, gives 0.5.
    """
    rows = _rows_for_auc(len(values))
    values = values.iloc[rows]
    best_auc = 0.5
    if len(rows) < _LEAST_ROWS or kind is Kind.TEXT:
        return best_auc

    if kind is Kind.CATEGORY:
        percentiles = None
        codes, _ = pd.factorize(values, use_na_sentinel=False)
    else:
        numbers = as_numbers(values)
        percentiles = pd.Series(numbers).rank(pct=True).fillna(0.5).to_numpy()
        bins = 1 + (percentiles * _RANK_BINS).astype(int)
        codes = np.where(np.isnan(numbers), 0, bins)  # missing values have a bin of their own

    for answer_of_all in answers:
        answer = answer_of_all[rows]
        if answer.all() or not answer.any():
            continue
        best_auc = max(best_auc, _auc(answer, _held_out_rates(codes, answer)))
        if percentiles is not None:
            auc_either_way = 0.5 + abs(_auc(answer, percentiles) - 0.5)
            best_auc = max(best_auc, auc_either_way)
    return best_auc


@lru_cache(maxsize=4)  # every column of a table asks for the same rows
def _rows_for_auc(n_rows: int) -> Ints:
    """Return a random sample of so many rows, in random order."""
    return np.random.default_rng(0).permutation(n_rows)[:_MOST_ROWS_FOR_AUC].copy()


def _held_out_rates(codes: Ints, answer: Mask) -> Floats:
    """Return each row's target encoding: its code's mean answer in the other half of the rows.

    Each mean is smoothed towards the overall mean, with the weight of one row.
    """
    scores = np.empty(len(codes))
    is_even_row = np.arange(len(codes)) % 2 == 0
    for is_training in (is_even_row, ~is_even_row):
        sizes = np.bincount(codes[is_training], minlength=codes.max() + 1)
        positives = np.bincount(codes[is_training], answer[is_training], minlength=codes.max() + 1)
        rates = (positives + answer.mean()) / (sizes + 1)
        scores[~is_training] = rates[codes[~is_training]]
    return scores


def _auc(answer: Mask, scores: Floats) -> float:
    """Return the AUC, as Mann and Whitney's U with ties counted as half.

    `roc_auc_score` would spend most of its time on checking its input.
    """
    negatives = np.sort(scores[~answer])
    positives = np.sort(scores[answer])
    below = np.searchsorted(negatives, positives, "left")
    below_or_tied = np.searchsorted(negatives, positives, "right")
    return float((below + below_or_tied).mean() / 2 / len(negatives))


def names_people(values: pd.Series, kind: Kind) -> bool:
    """Return whether a column seems to hold people's names or contact details.

    The evidence is its heading, known given names, or a different name in nearly every row.
    """
    if kind not in (Kind.CATEGORY, Kind.TEXT):
        return False
    heading = str(values.name)
    distinct = _first_values(values)
    if len(distinct) < 2:
        return False
    if _share(distinct, lambda text: text.count(" ") >= _PROSE_SPACES) > 0.5:
        return False
    if _are_staff(heading, distinct) or _have_given_names(distinct):
        return True
    if len(distinct) < _LEAST_NAMES:
        return False
    if _NAMED_AS_NAME.search(name_key(heading)):
        return True

    distinct_share = values.nunique() / values.count()
    heading_words = name_words(heading)
    if heading_words & _CONTACT_WORDS:
        # Unlike product_name, or address_state.
        is_about_a_person = heading_words <= _CONTACT_WORDS | _OWNER_WORDS
        return distinct_share > 0.5 or (is_about_a_person and len(distinct) >= _LEAST_CONTACTS)
    return bool(distinct_share > 0.9 and _share(distinct, _looks_like_name) > 0.8)


def _first_values(values: pd.Series) -> list[str]:
    """Return the first `_MOST_VALUES` distinct values that the rows hold."""
    column = as_categories(values)
    codes = pd.unique(column.codes)
    first_codes = codes[codes >= 0][:_MOST_VALUES]
    if len(column.categories) <= _MOST_VALUES:  # a short list is quicker to index than pandas
        names = column.categories.tolist()
        return [str(names[code]) for code in first_codes]
    return [str(name) for name in column.categories[first_codes]]


def _share(texts: Sequence[str], holds: Callable[[str], bool]) -> float:
    return sum(map(holds, texts)) / len(texts)


def _looks_like_name(text: str) -> bool:
    return text.istitle() and bool(_TWO_TO_FOUR_WORDS.fullmatch(text))


def _are_staff(heading: str, distinct: Sequence[str]) -> bool:
    """Return whether a heading such as "case worker" stands over mostly capitalised values."""
    last_word = plain(heading).removesuffix(" name").rpartition(" ")[2]
    if not words("staff").has(last_word) or len(distinct) < _LEAST_STAFF:
        return False
    return _share(distinct, str.istitle) > 0.5


def _have_given_names(distinct: Sequence[str]) -> bool:
    """Return whether enough of the values are names that start with a known given name or title."""
    return _share(distinct[:_MOST_LOOKED_UP], _is_full_name) >= _GIVEN_NAME_SHARE


def _is_full_name(text: str) -> bool:
    """Return whether a text is like "Anna Roth", "Roth, Anna", "A. Roth" or "Dr Roth"."""
    after_comma = text.rpartition(",")[2].strip()
    first_word = after_comma.partition(" ")[0]
    starts_a_name = words("given_names").has(first_word) or _INITIAL_OR_TITLE.fullmatch(first_word)
    return bool(starts_a_name and _TWO_TO_FOUR_WORDS.fullmatch(text))
