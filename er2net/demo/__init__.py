"""Pictures for the `demo` profile, which needs no data."""
