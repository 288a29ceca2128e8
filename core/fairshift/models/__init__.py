"""Decision rules, and frontiers of them."""
