"""Find the figures of a result's JSON that are null for no reason that the result gives.

The table is complete and has both outcomes in every group, so a null needs one of the reasons here.
"""

# A rate of a small group may have nobody in its denominator, which these notices say.
_THIN = {"small_groups", "few_labels", "too_few_rows"}
_FEW = 30
_ONE_DECISION = {"one_decision", "collapsed", "constant_model"}
_NEED_BOTH_DECISIONS = {
    "precision",
    "impact_ratio",
    "ratio_to_everyone",
    "ratio_bracket",
    "adverse_ratio",
    "bad_among_favoured",
}
_LIKE_FOR_LIKE = {
    "like_for_like_gap",
    "additive_gap",
    "cell_gap",
    "share_with_counterpart",
    "parts",
    "without",
}
_NEED_NO_LABEL = {"n", "favourable_rate", "impact_ratio", "parity_gap", "estimated_accuracy"}


def unexplained(record, row):
    """Return the paths of the nulls in the `record` that nothing explains."""
    codes = {notice["code"] for notice in record["notices"]}
    return sorted(
        {
            "/".join(path)
            for path, owners in _nulls(record)
            if not _is_explained(path, owners, codes, row)
        }
    )


def _nulls(value, path=(), owners=()):
    """Yield the keys that lead to each null, with the objects that they are keys of."""
    if value is None:
        yield path, owners
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _nulls(inner, (*path, key), (*owners, value))
    elif isinstance(value, list):
        for inner in value:
            yield from _nulls(inner, path, owners)


def _is_explained(path, owners, codes, row):
    key = path[-1]
    owner = owners[-1]
    if key == "cause":
        return owner["verdict"] != "cannot_tell"
    if key == "chosen":
        return "search" in codes
    if key == "meets_target":
        return not row.keys() & {"min_impact_ratio", "max_gap"}
    if key == "group" and "missing_group" in codes:  # the people who have none
        return True
    if key == "stability":  # of a choice, where the search made none
        return owner["chosen"] is None
    is_tiny = any("group" in each and each.get("n", _FEW) < _FEW for each in owners)
    if path[0] == "periods" and is_tiny:  # no notice names a period's groups, but it gives its size
        return True
    if key in ("parts", "without") and owner["group"] in (None, "withheld"):  # not main groups
        return bool(codes & {"missing_group", "not_stated"})
    if key == "p_value" and "estimated_groups" in codes:  # an exact test needs whole people
        return True
    if "finding" in path and owners[path.index("finding") + 1]["cause"]:
        return True
    return _is_not_applicable(key, owner, path, row) or _has_too_few(path, owners, codes)


def _is_not_applicable(key, owner, path, row):
    if key in ("c", "covariance"):  # past c = 0, and in a model that has none
        return owner["c"] is None
    if key == "threshold":  # of a column of decisions, or of a threshold for each group
        return "prediction" in row or "selected" in row or row.get("model") == "by-group"
    if key == "median":  # of scores that Local Law 144 cuts there, for want of another rule
        return "local_law_144" in path
    if key in _LIKE_FOR_LIKE and "within" not in row:
        return True
    if key == "variable_gap":  # of the parts after the first
        return len(row["amount"]) == 1
    if key == "notion":
        return "amount" in row
    if key == "estimated" and owner["is_baseline"]:
        return True
    if key == "estimated_accuracy":  # which is not needed where accuracy is measured
        return owner["scorecard"]["accuracy"] is not None
    if key == "base_rates":  # given only if they differ significantly
        return True
    return owner.get("is_reference", False) and (key == "p_value" or path[0] == "amounts")


def _has_too_few(path, owners, codes):
    if path[-1] == "estimated":
        return "no_estimate" in codes
    if "few_new_labels" in codes and not _NEED_NO_LABEL & set(path):
        return True
    if codes & _ONE_DECISION and _NEED_BOTH_DECISIONS & set(path):
        return True
    is_of_a_group = any("group" in owner for owner in owners)
    return is_of_a_group and bool(codes & _THIN)
