"""Turn tables and roles into the people whom a question is about, and split them into folds."""
