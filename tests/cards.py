"""Read a card back from wherever it was drawn."""

import re
from dataclasses import dataclass
from html import unescape


@dataclass(frozen=True)
class Read:
    verdict: str
    title: str
    groups: tuple
    figure: str


def _words(html):
    return " ".join(unescape(re.sub("<.*?>", " ", html)).split())


def in_html(html):
    """The first card on a page, in a frame, a report or a notebook."""
    card = re.search('<article class="fs-card".*?</article>', html, re.S)[0]
    header = re.search("<header>(.*?)</header>", card, re.S)[1]
    verdict = re.search("</span> ([A-Za-z0-9 ]+)</span>", header)[1]
    title = _words(re.search('"fs-title">(.*?)</b>', header)[1])
    groups = tuple(map(unescape, re.findall('<q title="(.*?)">', card)))
    figure = re.search("<b>([^<]*)</b> <small>95% CI", card)
    return Read(verdict.lower().replace(" ", "_"), title, groups, figure[1] if figure else "")


def in_terminal(out):
    verdict, title = re.search(
        "^(MEETS|FAILS|CANNOT TELL)  (?!There are too few)(.*)", out, re.M
    ).groups()
    groups = tuple(re.findall(r"^    (.*?) +[\d.]+%  of ", out, re.M))
    figure = re.search(r"^  (?:Impact ratio|Gap)  (.*?)  \(95% CI", out, re.M)
    return Read(verdict.lower().replace(" ", "_"), title, groups, figure[1] if figure else "")


def first_page(report):
    return re.search('<section id="first-page">(.*?)Written on', report, re.S)[1]


def as_text(html):
    """All that it says, with labels in the quotation marks that the terminal gives them."""
    return _words(re.sub("<q[^>]*>", "“", html).replace("</q>", "”"))
