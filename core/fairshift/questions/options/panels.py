"""How `--help` groups the flags. It shows those of each panel that the command has."""

from collections.abc import Mapping
from typing import TypeAlias

Panels: TypeAlias = Mapping[str, str]
"""Flags in order, with spaces between them, under a panel's title or a command's name."""

START_HERE = "Start here"
OTHER = "Other"  # for any flag that is not listed below

# What a first run of each command needs. These flags are taken out of their usual panels.
FIRST_FLAGS: Panels = {
    "tradeoff": "--label --positive --favourable --protected --min-impact-ratio",
    "audit": "--protected --prediction --score --threshold --favourable",
    "shift": "--label --positive --new-where --protected --report",
    "monitor": "--period --prediction --protected --favourable --label",
    "predict": "--out --reasons",
    "recheck": "--report --json",
    "export": "--sql --table --out",
    "open": "--port --address --no-browser",
    "lessons": "--out --homework",
}

PANELS: Panels = {
    "Outcomes": "--label --positive --favourable --labels --key",
    "Fairness standard": "--notion --min-impact-ratio --max-gap --beyond-chance",
    "Choosing a setting": "--c --point --max-accuracy-loss --min-precision --min-recall",
    "Periods and alerts": "--every --baseline --min-change",
    "From scores to decisions": "--score --threshold --rate --places --cost-fp --cost-fn",
    "Your current process": "--today --today-threshold --today-rate --model-file "
    "--low-is-positive --favoured",
    "Search for alternatives": "--alternatives --tolerance --inferred-groups",
    "Further audits": "--within --local-law-144 --selected",
    "Several columns at once": "--stages --order --low-is-positive-for",
    "Pay and other amounts": "--amount --per --by --raises",
    "Model and constraint": "--model --direction --close-gap --per-group",
    "Features": "--ignore --use --categorical --any-scale",
    "New population": "--new --new-where --method --discriminator --new-weight",
    "Protected groups": "--intersect --bands --merge --reference --not-stated --group --age-on",
    "Rows and weights": "--where --person --count --weight",
    "Test set": "--test --latest --seed",
    "Output": "--report --json --save-model --csv --details --call",
    "Reading the file": "--sheet --header-row --separator --encoding --decimal --dates",
}


def panel_by_flag(command: str) -> dict[str, str]:
    """Return the title of each flag's panel for this command, in the order to show the flags."""
    titles = dict.fromkeys(FIRST_FLAGS.get(command, "").split(), START_HERE)
    for title, flags in PANELS.items():
        for flag in flags.split():
            titles.setdefault(flag, title)
    return titles
