"""One file a command. Commands import the library inside their bodies, so that `--help` starts at once."""
