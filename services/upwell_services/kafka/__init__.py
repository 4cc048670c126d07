"""The plumbing that the services share: clients, topics, records, snapshots and the consumer loop."""
