"""Perspective API: `comments:analyze`, its batches, and the document that Google's clients read first."""
