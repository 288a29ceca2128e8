"""A review becomes one HTML file that opens offline."""
