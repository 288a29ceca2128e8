"""One pure function for each question: a table and settings give a result."""
