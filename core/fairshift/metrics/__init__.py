"""Counts of people by group, label and decision, and the figures, CIs and verdicts made from them.

Start with `tally.py` (a confusion matrix), `counts.py` (one for each group) and `judging.py` (the
verdict). A "setting" is one model at one threshold. An undefined figure is NaN, and never 0.
"""
