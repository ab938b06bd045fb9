"""Looking after a store: dream, maintenance, reports and the periodic workers."""
