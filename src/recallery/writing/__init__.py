"""The write path: from a caller's text to committed rows, their versions and their removal."""
