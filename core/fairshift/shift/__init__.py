"""Telling two populations apart, and adapting from one to the other."""
