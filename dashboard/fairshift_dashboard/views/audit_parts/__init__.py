"""The Audit page's tabs, one file each."""
