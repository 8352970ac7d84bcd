"""The files of a router's build."""

RANKER_FILE, CASCADE_FILE, SPACE_FILE = "ranker.npz", "cascade.npz", "space.npz"
INDEX_FOLDER = "index"
ENCODER_FOLDER = "encoder"  # Only with sentence embeddings.
# Raise this with any change to the features or to those files. Builds of another layout are redone.
LAYOUT = 15
