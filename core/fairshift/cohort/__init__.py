"""Tables and roles become the people whom a question is about, and the plan of their folds."""
