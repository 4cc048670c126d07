"""The listener service: the one writer that orders the stream, and the further ones that feed it."""
