"""A folder for each page, with the controls that only it uses."""
