"""Results as people read them: tables, alerts and advice."""
