"""The command line and the Kafka services: thin loops around the `upwell` library."""
