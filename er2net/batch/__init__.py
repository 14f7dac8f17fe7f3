"""Clean files and folders: several photos at once, each finished only once, and nothing of the user's replaced."""
