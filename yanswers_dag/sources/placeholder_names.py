"""Ids and names that stand for no person. These patterns suit both `re` and Polars."""

BOT = r"\[bot\]$"
# Sites number their own accounts -1, -2 and so on. A long negative id is somebody's hash.
GONE = r"^(ghost|\[deleted\]|\[removed\]|Deleted User|-\d\d?)$"
NOBODY = f"{BOT}|{GONE}"
