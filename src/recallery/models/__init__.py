"""Embedding models and the optional LLM."""

import os

# Both libraries read these once, on import, so they are set before any module of this package can import them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
