"""Answers "why was this term reported, or not?", from posts or from a running pipeline's history."""
