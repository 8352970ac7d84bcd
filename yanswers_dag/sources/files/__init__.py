"""Reads files in three layers: `parsers` give records, `formats` make posts of them, and
`cleaning` makes batches of those. `read` is the way in.
"""
