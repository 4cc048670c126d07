"""The steps of the pipeline, as pure functions of batches. `detect` and the services call the same ones."""
