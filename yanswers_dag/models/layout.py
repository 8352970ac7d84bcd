"""The files of a router's build."""

RANKER_FILE, CASCADE_FILE, STATE_FOLDER = "ranker.npz", "cascade.npz", "state"
# Raise this with any change to the features or to those files. Builds of another layout are redone.
LAYOUT = 2
