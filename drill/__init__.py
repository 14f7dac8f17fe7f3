"""The fault drill: the real servers and a tiny network, in a temporary copy of the project."""
