"""The options of a comparison of two populations."""

from fairshift.questions.options.common import ModelOptions


class ShiftOptions(ModelOptions):
    POSITIONAL = "new"
