"""Learns stopwords and a window size from a sample of a stream, after Guzman and Poblete (2013)."""
