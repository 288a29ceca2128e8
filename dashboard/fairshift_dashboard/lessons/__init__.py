"""Things to show in three minutes each, one file a lesson."""
