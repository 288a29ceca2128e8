"""A first look at a table: what it holds, and the role of each column."""
