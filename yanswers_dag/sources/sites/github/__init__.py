"""GitHub Discussions, and GitHub's rate limits."""
