"""The files of a router's build."""

RANKER_FILE, CASCADE_FILE, SPACE_FILE = "ranker.npz", "cascade.npz", "space.npz"
# Raise this with any change to the features or to those files. No other layout is loaded.
LAYOUT = 24
