"""How a window's keywords are counted, scored and listed. `score` is the interface, and `lists` the last step."""
