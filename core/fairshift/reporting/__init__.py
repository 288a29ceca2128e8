"""Results become sentences, tables, plotly JSON and one HTML file."""
