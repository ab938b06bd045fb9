"""Export, import, backup and migration."""
