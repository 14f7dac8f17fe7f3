"""Rendered rooms, table tops and streets. Free photos of such places are few, and most glass stands in one."""
