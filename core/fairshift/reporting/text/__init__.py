"""Results become sentences and downloads."""
