"""Finding memories: the index of a stream, its filters, ranking and the trace."""
