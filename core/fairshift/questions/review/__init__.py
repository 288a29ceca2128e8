"""The review: pin settings, compare them, record a decision and write its report."""
