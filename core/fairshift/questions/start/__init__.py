"""What is in this table, and what are its columns for?"""
