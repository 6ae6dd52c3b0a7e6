"""Annotators that are programs: an HTTP service, an LLM or a Python function."""
