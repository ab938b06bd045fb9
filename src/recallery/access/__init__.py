"""Who may do what: callers, keys, review and OAuth grants."""
