"""Burst detection and related terms for streams of short posts. Nothing here knows about Kafka."""
