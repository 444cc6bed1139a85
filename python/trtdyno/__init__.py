"""trtdyno's Python entry point: `python -m trtdyno`. It has no Python API yet."""
