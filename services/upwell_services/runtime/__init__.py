"""What every service needs in order to run: probes, metrics, supervision and tuning."""
