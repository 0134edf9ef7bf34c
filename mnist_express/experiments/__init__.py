"""The small experiments of the Lesson page, one a file. They fit in memory, and store nothing."""
