"""The demo: digit images, labeled through the real store by a simulated crowd."""
