"""A trial of the product's own claims, on seeded synthetic worlds whose truth is known."""
