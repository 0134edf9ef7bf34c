"""The steps of the Lesson page, one a file. Each has a NAME, a QUESTION and `show`."""
