"""Example tables, with their roles, credit, licences and flaws."""
