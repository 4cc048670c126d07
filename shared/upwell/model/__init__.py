"""The data that stages exchange: posts, spans, windows, days and messages."""
