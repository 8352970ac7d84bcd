"""Questions and people as vectors: learned from who answers what, or from a pretrained model."""
