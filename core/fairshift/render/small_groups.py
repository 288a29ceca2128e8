"""Sentences that were written for the screen, without those on a group too small to report."""

from collections.abc import Collection, Iterable

from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.counts import Counts
from fairshift.notices import BETWEEN_SENTENCES
from fairshift.render.formats import quoted_group

_LEFT_OUT = "What was found about a very small group is withheld."


def small_names(counts: Counts) -> set[str]:
    """As a sentence would quote them."""
    return {
        quoted_group(part.attribute, group)
        for part in counts.breakdowns
        for group, is_few in zip(part.groups, are_few(part.tally), strict=True)
        if is_few
    }


def without_sentences_on(names: Collection[str], texts: Iterable[str]) -> tuple[str, ...]:
    """A text is cut at its first such sentence, since the rest may go on about the group."""

    def cut(text: str) -> str:
        sentences = BETWEEN_SENTENCES.split(text)
        for at, sentence in enumerate(sentences):
            if any(name in sentence for name in names):
                return " ".join([*sentences[:at], _LEFT_OUT])
        return text

    return tuple(dict.fromkeys(map(cut, texts)))
