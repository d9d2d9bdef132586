"""Images: the paper's two data sets, and a user's folder."""
