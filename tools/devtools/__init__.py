"""The commands behind `./dev`. They need only the standard library."""
