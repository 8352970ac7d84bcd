"""Mail addresses, as list archives disguise them. None is kept in an id, a name or a text."""

import hashlib
import re

import polars as pl

# What archives put in place of the @. The garbled ones are "sending from" and "mailing off".
_AT = r"(?:at|@end[i|]ng [f|]rom|m@i[li]i@g o(?:ff|ii))"
_AT_IN_SENDER = re.compile(rf" {_AT} ")
# Some archives also write a, s, n and dots as @, and i, l and f as | or i.
_LOOKALIKES = str.maketrans("asn.lf|", "@@@@iii")

_USER = r"[\w.+%'=*-]+"
_DOT = r"(?:\.| ?[(\[]dot[)\]] ?)"
_DOMAIN = rf"(?:[\w-]+{_DOT})+[A-Za-z]{{2,}}"
# "It is at example.org/docs" and "stops at R.home()" are no addresses.
_END = r"(\.?(?:$|[^\w/(.-])|\.\.)"
_IN_TEXT = [
    rf"(?:mailto:)?{_USER}(?:@|%40| ?[(\[{{<_](?:at|AT)[)\]}}>_] ?){_DOMAIN}()",
    rf"(?:mailto:)?{_USER}\s(?:at|AT)\s{_DOMAIN}{_END}",
    rf"(?:mailto:)?{_USER}\susing\s(?:[\w-]+\.)+(?:com|org|net|edu|gov|info|[a-z]{{2}}){_END}",
    rf"{_USER} (?:at|AT)(?: [\w.-]+ (?:dot|DOT))+ [A-Za-z]{{2,}}()",
    r"[\w@|.+-]+\s(?:@end[i|]ng\s[f|]rom|m@i[li]i@g\so(?:ff|ii))\s[\w@|-]+(?:\.[\w@|-]+)*()",
]


def without_addresses(text: pl.Expr) -> pl.Expr:
    for pattern in _IN_TEXT:
        text = text.str.replace_all(pattern, "…$1")
    return text


def undisguised(address: str) -> str:
    """As far as that can be done: a garbled address keeps its garbled letters."""
    return _AT_IN_SENDER.sub("@", " ".join(address.split())).lower()


def is_garbled(address: str) -> bool:
    return address.count("@") > 1 or "|" in address


def garbled(address: str) -> str:
    """The same for an address and for each way that an archive garbles it."""
    return address.translate(_LOOKALIKES)


def opaque_id(text: str) -> str:
    """Stands for an address, or for a Message-ID, which often holds one."""
    digest = hashlib.blake2s(text.encode("utf-8", "backslashreplace"), digest_size=8).hexdigest()
    return f"m{digest}"
