"""Prefect decides when DVC runs and what is promoted. No stage is defined here."""
