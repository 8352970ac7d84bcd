"""The issue trackers of GitHub, Gitea and Forgejo."""
