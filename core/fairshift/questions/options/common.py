"""The options that several questions share."""

from typing import Any

from fairshift.enums import Discriminator, ModelKind, Notion
from fairshift.options import (
    ColumnsByName,
    File,
    GroupByValue,
    ListByKey,
    Number,
    NumberOrColumn,
    OneOf,
    Options,
    ReadOptions,
    Share,
    Switch,
    Text,
    TextByKey,
    Texts,
    ValuesByColumn,
    Whole,
)

ROLES_AS_GIVEN = (  # these are fields of `Roles` too, with the same values
    *("label", "favourable", "protected", "intersect", "ignore", "categorical"),
    *("person", "latest", "count", "weight", "age_on", "use"),
)


class RoleOptions(Options):
    """What the table's columns are for."""

    label: Text = Text("COL", "The column of true outcomes. An audit or a log can do without.")
    positive: Texts = Texts("VALUE", "The label's positive class: a value, or a cut such as >=70.")
    favourable: Text = Text(
        "VALUE",
        "The outcome or decision that people want. If it is neither given nor obvious, a verdict "
        "must hold for both.",
    )
    protected: Texts = Texts(
        "COL", "A protected attribute, such as sex. Its groups are compared, and no model reads it."
    )
    intersect: Switch = Switch("Also compare intersectional groups, such as sex by race.")
    bands: ListByKey = ListByKey(
        "COL=25,60", "Where to cut a numeric protected attribute into groups.", at_last=True
    )
    ignore: Texts = Texts("COL", "A column not to use as a feature.")
    use: Texts = Texts(
        "COL",
        "A column to use as a feature, although it is left out by default as a protected trait, a "
        "strong proxy for one, or a name.",
    )
    categorical: Texts = Texts("COL", "A column whose numbers are codes for categories.")
    where: ValuesByColumn = ValuesByColumn(
        "COL=VALUE", "Keep only these rows. For numbers, a value can be a range such as 18..65."
    )
    merge: GroupByValue = GroupByValue("COL=VALUE=GROUP", "Count this value in this group.")
    person: Text = Text(
        "COL",
        "The column that identifies a person with several rows. Those rows stay in one fold, and "
        "confidence intervals allow for them.",
    )
    latest: Text = Text("COL", "A column of dates. The latest rows are held out as the test set.")
    reference: TextByKey = TextByKey(
        "COL=GROUP",
        "The reference group for ratios. By default, the one with the highest selection rate.",
    )
    not_stated: ValuesByColumn = ValuesByColumn(
        "COL=VALUE",
        "A further value that means no answer. With no value, the usual ones, such as Unknown, "
        "count as groups.",
    )
    count: Text = Text("COL", "The column that says how many people each row stands for.")
    weight: Text = Text(
        "COL", "Survey weights. They change the estimates, and do not add to the sample size."
    )
    group: ColumnsByName = ColumnsByName(
        "NAME=COL,COL", "Make one protected attribute from 0/1 columns or group probabilities."
    )
    age_on: Text = Text("DATE|COL", "The date on which a protected date of birth becomes an age.")
    call: TextByKey = TextByKey(
        "VALUE=WORDS", "A display name for a column, or for a value of the label.", at_last=True
    )


class PlanOptions(Options):
    """Which rows a model is evaluated on."""

    test: File = File("FILE", "A separate test set, instead of held-out rows.")
    seed: Whole = Whole("N", "The random seed that decides which rows are held out.", 0)


class StudyOptions(ReadOptions, PlanOptions, RoleOptions):
    POSITIONAL = "table"

    table: File = File(
        "FILE", "One row for each decision: CSV, Excel, Parquet, SPSS, SAS or Stata."
    )


class RateAndCosts(Options):
    """Ways other than a threshold to turn scores into decisions."""

    rate: Share = Share(
        "R|labels", "The overall selection rate, such as 0.3, or labels to match the base rate."
    )
    places: Whole = Whole("N", "Select at most this many people.")
    cost_fp: NumberOrColumn = NumberOrColumn(
        "A|COL", "The cost of a false positive. Costs set the threshold if nothing else does."
    )
    cost_fn: NumberOrColumn = NumberOrColumn("B|COL", "The cost of a false negative.")


class ColumnOptions(Options):
    """How a column of the user's own decisions or scores is read."""

    low_is_positive: Switch = Switch("Your scores are positive below the threshold.")
    favoured: Texts = Texts(
        "VALUE", "The favourable decision, if your decisions do not use the label's values."
    )


class Target(Options):
    min_impact_ratio: Number = Number(
        "R",
        "The lowest acceptable ratio of two groups' selection rates: 0.8 for the four-fifths rule. "
        "A command exits with status 3 unless it is met.",
    )
    max_gap: Number = Number(
        "G",
        "The largest acceptable gap between groups, in the notion's rate or in an amount, such as "
        "0.05. A command exits with status 3 unless it is met.",
    )


class AnyNotion(Target):
    notion: OneOf[Notion] = OneOf(
        Notion,
        "The notion of fairness: demographic parity, equal opportunity, equalised odds or equal "
        "precision. All but parity need a label.",
        Notion.PARITY,
    )


class Gate(Target):
    """A target that decides a command's exit status."""

    beyond_chance: Switch = Switch(
        "Let a verdict of cannot tell pass if it is due to a small sample alone, as when a miss is "
        "not statistically significant."
    )


class ModelChoice(OneOf[Any]):
    """The name of a kind of model or, in Python, the user's own classifier."""

    def checked(self, given: Any) -> Any:
        return super().checked(given) if isinstance(given, str) else given


class ModelOptions(ColumnOptions, RateAndCosts):
    """For the questions that fit a model."""

    threshold: Number = Number(
        "T",
        "A score at or above it is positive. By default it is 0.5, or matches the base rate where "
        "0.5 would give nearly everyone one decision.",
    )
    model: ModelChoice = ModelChoice(
        ModelKind,
        "The kind of model. Both adjusted and by-group post-process your current score. In Python, "
        "also a classifier or a pipeline with predict_proba.",
        ModelKind.ADDITIVE,
    )
    today: Text = Text(
        "COL",
        "The decisions or scores of your current process. They are the baseline, and give the "
        "default selection rate.",
    )
    today_threshold: Number = Number("T", "The threshold for the current process's scores.")
    today_rate: Share = Share(
        "R|labels", "Or the selection rate for those scores. By default, the same as the model's."
    )
    new: File = File("FILE", "A table of the new population, with or without labels.")
    new_where: ValuesByColumn = ValuesByColumn(
        "COL=VALUE", "The rows that are the new population, if both are in one table."
    )
    discriminator: OneOf[Discriminator] = OneOf(
        Discriminator,
        "The classifier that tells old rows from new, to estimate importance weights.",
        Discriminator.LOGISTIC,
    )
    new_weight: Number = Number(
        "W", "The weight of each new row in feature augmentation. By default it is tuned."
    )
