"""A signed review, checked on a new table: does the decision still hold?"""
