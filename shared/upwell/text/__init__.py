"""From the text of posts to keywords, a batch at a time."""
