"""A seeded covering array: few rows of options, among which every pair of options meets.

It is built greedily, a row at a time, as in AETG. A refusal would hide every other pair in its row,
so no row holds a declared conflict, and each such pair gets a row of its own.

A value here brings other options with it, and lists of columns add up. The libraries for this take
independent factors with constraints between them, which would say the same at far greater length.
"""

import random
from itertools import combinations

BASE = {"table": "@table", "label": "repaid", "positive": "yes", "protected": ["sex"]}


def merged(row, more):
    """Return both sets of keywords, with lists joined, or None if they disagree on a value."""
    both = dict(row)
    for name, value in more.items():
        if isinstance(value, list) and isinstance(both.get(name), list):
            both[name] = list(dict.fromkeys(both[name] + value))
        elif both.setdefault(name, value) != value:
            return None
    return both


def _facts(row):
    """Return each of a row's options, both as "name" and as "name=value"."""
    return {*row, *(f"{name}={value}" for name, value in row.items())}


class Array:
    """The rows for one question. A *level* is an option or, for those `by_value`, one value.

    A value in `alone`, as "name=value", is too slow to fill rows with. It gets one small row.
    """

    def __init__(self, question, seed, by_value=("group",), alone=()):
        self.question = question
        self.by_value = by_value
        self.random = random.Random(seed)
        self.ways = {}  # for each level, the keywords that give it
        self.option_of = {}
        self._rows = []
        self._every_way = []
        for name in question.declared:
            for given in question.values_of(name):
                level = self._level(name, given.value)
                if level in question.refused:
                    continue
                way = {name: given.value} | given.needs
                self._every_way.append(way)
                if f"{name}={given.value}" not in alone:
                    self.ways.setdefault(level, []).append(way)
                self.option_of[level] = name

    @property
    def pairs(self):
        every = combinations(sorted(self.ways), 2)
        return {(a, b) for a, b in every if self.option_of[a] != self.option_of[b]}

    def pairs_in(self, row):
        return set(combinations(sorted(self._levels(row)), 2))

    def completed(self, row):
        """Return the row with whatever its question cannot be asked without."""
        for present, absent, keywords in self.question.defaults:
            if _facts(row) >= set(present) and row.keys().isdisjoint(absent):
                row = keywords | row
        return BASE | row

    def rows(self):
        """Return rows that should each give a result, and a row for each pair that none holds."""
        starts = {pair: self._start(*pair) for pair in sorted(self.pairs)}
        apart = {pair: self._forced(*pair) for pair, start in starts.items() if start is None}
        uncovered = self.pairs - apart.keys()
        rows = self._rows
        while uncovered:
            row = self._filled(starts[self.random.choice(sorted(uncovered))], uncovered)
            uncovered -= self.pairs_in(row)
            rows.append(row)
        for way in self._every_way:  # every value is tried at least once
            if not self._uses(way):
                rows.append(self.completed(way))
        return rows, apart

    def involved(self, pair):
        """Return the options of a pair, and those that they need."""
        return {name for level in pair for way in self.ways[level] for name in way}

    def _level(self, name, value):
        return f"{name}={value}" if name in self.by_value else name

    def _levels(self, row):
        return {self._level(name, value) for name, value in row.items()}

    def _is_allowed(self, row):
        if row is None:
            return False
        present = _facts(self.completed(row))
        return not any(a in present and b in present for a, b in self.question.conflicts)

    def _uses(self, way):
        return sum(merged(row, way) == row for row in self._rows)

    def _shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def _start(self, a, b):
        """Return the least row that has both levels and no conflict, or None if there is none."""
        for first in self._shuffled(self.ways[a]):
            for second in self._shuffled(self.ways[b]):
                row = merged(first, second)
                if self._is_allowed(row):
                    return row
        return None

    def _forced(self, a, b):
        """Return a row with both levels, even if what they need disagrees."""
        first, second = self.ways[a][0], self.ways[b][0]
        own = {self.option_of[a]: first[self.option_of[a]]}
        return self.completed(merged(first, second) or first | second | own)

    def _filled(self, row, uncovered):
        """Return the row with each further level that covers a new pair and makes no conflict."""
        row = merged(row, BASE) or BASE | row
        for level in self._shuffled(self.ways) * 2:
            levels = self._levels(row)
            if level in levels:
                continue
            if any(tuple(sorted((level, other))) in uncovered for other in levels):
                ways = sorted(self._shuffled(self.ways[level]), key=self._uses)
                longer = (merged(row, way) for way in ways)
                row = next(filter(self._is_allowed, longer), row)
        return self.completed(row)
