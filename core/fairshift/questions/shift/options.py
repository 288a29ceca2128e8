"""The options of a comparison of two populations."""

from fairshift.questions.options import ModelOptions


class ShiftOptions(ModelOptions):
    POSITIONAL = "new"
