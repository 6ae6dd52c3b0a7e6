"""Answers to labels and annotator skill. Start reading at `crowd_model`, then `fitting`.

Imports nothing, since `skills` must load without SciPy.
"""
