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
    label: Text = Text("COL", "The column of true outcomes. An audit or a log can do without.")
    positive: Texts = Texts("VALUE", "The label's values to detect, or a cut such as >=70.")
    favourable: Text = Text(
        "VALUE",
        "A value that people want. If that is not plain, a verdict must hold both ways round.",
    )
    protected: Texts = Texts("COL", "The columns whose groups are compared. No model reads them.")
    intersect: Switch = Switch("Also compare the crossing of the protected columns.")
    bands: ListByKey = ListByKey("COL=25,60", "Where to cut a column of numbers.", at_last=True)
    ignore: Texts = Texts("COL", "Columns not to learn from.")
    use: Texts = Texts(
        "COL", "Columns to read as they stand, though they are traits, stand-ins or names."
    )
    categorical: Texts = Texts("COL", "Columns whose numbers are only codes.")
    where: ValuesByColumn = ValuesByColumn(
        "COL=VALUE", "The rows to keep. For numbers a value can be a range, such as 18..65."
    )
    merge: GroupByValue = GroupByValue("COL=VALUE=GROUP", "The group to count a value in.")
    person: Text = Text(
        "COL", "Names the person, whose rows then share a fold. Intervals allow for them."
    )
    latest: Text = Text("COL", "A column of dates, of which the latest are held out.")
    reference: TextByKey = TextByKey(
        "COL=GROUP", "Whom the ratios compare with. The most favoured by default."
    )
    not_stated: ValuesByColumn = ValuesByColumn(
        "COL=VALUE", "More values that mean no answer. With no value, the usual ones count too."
    )
    count: Text = Text("COL", "How many people each row stands for.")
    weight: Text = Text("COL", "Survey weights. They change the estimates, and add no evidence.")
    group: ColumnsByName = ColumnsByName(
        "NAME=COL,COL", "A protected attribute from 0/1 or chances."
    )
    age_on: Text = Text("DATE|COL", "When a protected date of birth gives an age.")
    call: TextByKey = TextByKey(
        "VALUE=WORDS", "What to call a label's value, or a column.", at_last=True
    )


class PlanOptions(Options):
    test: File = File("FILE", "The rows to score, instead of holding some out.")
    seed: Whole = Whole("N", "Decides which rows are held out.", 0)


class StudyOptions(ReadOptions, PlanOptions, RoleOptions):
    POSITIONAL = "table"

    table: File = File(
        "FILE", "One row for each decision: CSV, Excel, Parquet, SPSS, SAS or Stata."
    )


class RateAndCosts(Options):
    rate: Share = Share("R|labels", "Favour this share of people, or as many as the labels do.")
    places: Whole = Whole("N", "Favour at most so many people.")
    cost_fp: NumberOrColumn = NumberOrColumn(
        "A|COL", "What a false positive costs. Costs set the threshold if nothing else does."
    )
    cost_fn: NumberOrColumn = NumberOrColumn("B|COL", "What a false negative costs.")


class ColumnOptions(Options):
    """How a column of the user's own decisions or scores is read."""

    low_is_positive: Switch = Switch("A score under the threshold is positive.")
    favoured: Texts = Texts("VALUE", "The decisions that people want, if not the label's values.")


class Target(Options):
    min_impact_ratio: Number = Number(
        "R",
        "The least ratio of two groups' selection rates. A command that misses it exits with 3.",
    )
    max_gap: Number = Number(
        "G", "The widest gap in the notion's rate, or in an amount, such as 0.05. Likewise a gate."
    )


class AnyNotion(Target):
    notion: OneOf[Notion] = OneOf(
        Notion, "What is to be equal between groups. All but parity need a label.", Notion.PARITY
    )


class Gate(Target):
    beyond_chance: Switch = Switch("Let through a miss that is due to small numbers alone.")


class ModelChoice(OneOf[Any]):
    """In Python it may also be the user's own classifier."""

    def checked(self, given: Any) -> Any:
        return super().checked(given) if isinstance(given, str) else given


class ModelOptions(ColumnOptions, RateAndCosts):
    """For the questions that fit a model."""

    threshold: Number = Number(
        "T",
        "The least score that is positive. By default 0.5, or the labels' rate where that would "
        "give nearly everyone one decision.",
    )
    model: ModelChoice = ModelChoice(
        ModelKind,
        "The kind of model. The last two adjust today's score. In Python, also a classifier or a "
        "pipeline with predict_proba.",
        ModelKind.ADDITIVE,
    )
    today: Text = Text("COL", "Today's decisions or scores: the baseline, and the default rate.")
    today_threshold: Number = Number("T", "Where today's scores are cut.")
    today_rate: Share = Share("R|labels", "The share that they favour. The rate by default.")
    new: File = File("FILE", "A new population, with or without labels.")
    new_where: ValuesByColumn = ValuesByColumn("COL=VALUE", "Or the table's own rows that are new.")
    discriminator: OneOf[Discriminator] = OneOf(
        Discriminator, "What tells old rows from new.", Discriminator.LOGISTIC
    )
    new_weight: Number = Number("W", "Each new row's weight in augmentation. Tuned by default.")
