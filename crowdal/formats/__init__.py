"""Readers and writers: files, folders and frames in; tables out."""
