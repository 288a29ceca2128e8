"""What several questions show: the base of every result, and a frontier's words and charts."""
