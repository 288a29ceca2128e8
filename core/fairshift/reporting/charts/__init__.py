"""Results become plotly figures, written as plain data."""
