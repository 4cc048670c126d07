"""The Python API, which the package `upwell` exports."""
