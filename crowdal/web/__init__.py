"""The HTTP API and the annotator's page."""
