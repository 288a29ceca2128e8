"""Study and its results: the one place where the steps of a job are put in order."""
