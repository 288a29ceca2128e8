"""Everything a person sees: the pages and the command line."""
