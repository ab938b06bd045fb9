"""Recallery beside mem0, mcp-memory-service and Hindsight. Run `python -m benchmarks.peers --help`."""
