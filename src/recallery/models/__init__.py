"""Embedding models and the optional LLM."""
