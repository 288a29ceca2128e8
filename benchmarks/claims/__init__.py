"""A trial of the product's own claims, where the truth is known."""
