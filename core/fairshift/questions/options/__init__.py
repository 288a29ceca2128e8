"""The options of each question: one line for a keyword of `Study`, its flag and its help."""
