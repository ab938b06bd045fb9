"""Measurements of Recallery: recall, latency and comparisons with other memory systems."""
