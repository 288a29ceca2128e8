"""A folder for each question, with its options, its steps, its words and its result."""
