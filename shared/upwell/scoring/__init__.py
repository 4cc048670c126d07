"""The two scores. Each keeps what it knows of the past as arrays sorted by key."""
