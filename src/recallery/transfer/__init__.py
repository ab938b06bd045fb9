"""Moving memories in and out: import from other products, export, backup and restore."""
