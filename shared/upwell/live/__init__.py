"""Live sources: feeds that fetch records, their merge into one stream, and the gate that gives each post its time."""
