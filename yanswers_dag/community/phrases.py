"""The English by which posts give away what they are. Each pattern is for lower-case text.

They hold no word of any one community or subject, and text in another language matches none.
"""

import polars as pl

# The ASCII word boundary keeps the regex engine on its fast path in text that is not all ASCII.
_EDGE = r"(?-u:\b)"


def plain(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("[’´`]", "'")


def _any_of(phrases: str) -> str:
    """Phrases are set apart by commas or line ends, and match whole words only."""
    listed = (phrase.strip() for line in phrases.splitlines() for phrase in line.split(", "))
    return f"{_EDGE}(?:{'|'.join(filter(None, listed))}){_EDGE}"


def _opens_with(phrases: str) -> str:
    return rf"^[^a-z0-9]*{_any_of(phrases)}"


_VERSION = r"v?[0-9]+\.[0-9][0-9a-z.-]*"
_DATE = r"20[0-9]{2}[./-][0-9]{1,2}[./-][0-9]{1,2}"
_GATHERING = "(?:meeting|meet-?up|hangout|community call|stand-?up|office hours|town hall)s?"
_EVENT = "(?:webinar|workshop|conference|hackathon|symposium|summit|course|seminar|session|event)s?"
_GLAD = "(?:pleased|happy|excited|glad|proud|delighted|thrilled)"
_FAULT = """
    errors?, fail(?:s|ed|ing|ure)?, crash(?:es|ed|ing)?, bug, broken, problems?, trouble, stuck
    wrong(?:ly)?, incorrect(?:ly)?, unable, cannot, can'?t, (?:does|do|did|is|could|wo)n'?t
    (?:does|do|did|is|can|could) not, not work(?:s|ing)?, missing, strange, unexpected(?:ly)?
    regression, traceback, exception, stopped, slow, hangs, freez(?:es|ing), inconsistent
    not being, seems?, appears?
"""

# Common words that few other languages share.
ENGLISH = _any_of("""
    the, and, this, that, with, you, your, our, have, has, from, been, now, new, next, please
    today, tomorrow, here, which, there, they, it is, is a, is out, will be, we are, of a
""")
# A question mark inside an address asks nothing.
QUESTION_MARK = r"[?？](?:[^a-z0-9]|$)"

NOTICE_CATEGORY = r"^(?:[^/]*/ *)?[^a-z]*(?:{})[^a-z]*$".format(
    "(?:[a-z]+ )?announcements?(?: (?:and|&) [a-z]+)?|news(?: (?:and|&) [a-z]+)?|blog|releases?|"
    "release notes|changelog|events|meetups|meetings|jobs|job board|hiring|showcase|"
    "show (?:and|&) tell|success stories|introductions"
)

# What titles say.
TITLE_ASKS = "|".join(
    [
        QUESTION_MARK,
        _opens_with("""
            how, what, why, where, when, which, who, is, are, can, could, does, do, should, would
            any, anyone, need, looking for, feature request
        """),
        _any_of("how (?:to|do|can), questions?, help, advice, request, issues?, should, not"),
        _any_of(_FAULT),
    ]
)
TITLE_ANNOUNCES = "|".join(
    [
        _opens_with("""
            ann, announce(?:ment)?, announcing, introducing, psa, reminder, welcome to, show hn
            new (?:[a-z]+ ){0,2}(?:feature|module|extension|plugin|release|tool|package|tutorial)s?
            about the .* category, call for [a-z]+, save the date, we(?:'re| are) hiring
        """),
        r"^[^a-z0-9]*(?:jobs?|hiring|release) *[]:]|📣|📢|🎉",
        _any_of(f"""
            release notes, changelog, newsletter, {_VERSION} (?:is |has been )?(?:released|out)
            (?:is|are) (?:now available|released), now (?:available|released|live|open|supports?)
            (?:weekly|monthly|community|developers?|dev|next|no) (?:[a-z]+ ){{0,2}}{_GATHERING}
            meeting (?:notes|minutes|agenda), {_DATE}.* {_GATHERING}, {_GATHERING}.* {_DATE}
            (?:developer|engineer|expert|freelancer|consultant)s? (?:required|wanted|needed)
            will pay
            (?:scheduled|planned|upcoming) (?:[a-z]+ )?(?:maintenance|downtime|outage)
            (?:job|open|phd|post-?doc(?:toral)?|developer) (?:opening|position|opportunit[a-z]+)s?
        """),
    ]
)
TITLE_HINTS = _any_of(f"""
    {_GATHERING}, {_EVENT}, {_DATE}, releas(?:e|ed|es), available, new, now, added, tutorials?
    maintenance, updated?s?, upgraded?, changes, highlights, roadmap, survey, positions?, jobs?
    upcoming, registration open, award, thanks?, congratulations, published, announcements?, demo
    invitation, training, news, guidelines, paper, publications?, showcase, slides, moved, fyi
    migrat(?:ed|ion), transition, removed, deprecated, post[ -]?doc(?:toral)?
""")

# What bodies say.
BODY_ASKS = _any_of("""
    how (?:do|can|could|should|would) (?:i|we|you|one), is (?:there|it possible), am i, do i, can i
    (?:can|could|does|has|would) (?:any|some)(?:one|body), (?:can|could) you, should i
    (?:i|we)(?:'m| am|'re| are|'ve been| have been| was| were)? (?:try|tried|trying|wonder(?:ing)?)
    i(?:'m| am) (?:looking|new|having|getting|unable|not|facing|stuck|confused|curious)
    i (?:need|want to(?: know)?|get|got|noticed?|can'?t|cannot|couldn'?t|could not|don'?t|do not)
    (?:would|'d) like to know, any (?:ideas?|help|suggestions?|advice|hints?|tips|thoughts|way)
    (?:please|pls) (?:help|advise), help me, thanks? (?:you )?in advance, (?:my|a) questions?
    are there, what(?:'s| is| are) the, (?:like|want(?:ed)?) to (?:ask|know)
    please (?:suggest|tell), looking for (?:some )?help
    would (?:love|be [a-z]+) if, i(?:'m| am) (?:using|working|a beginner)
    dear experts?, i've noticed, i have (?:an? )?(?:problem|issue|trouble), how to
    expected (?:behaviou?r|result), steps to reproduce, it would be (?:nice|great|useful|good)
""")
# A notice often ends by inviting questions and reports of faults, which are not its own.
INVITES_FEEDBACK = r"if you (?:have|find|see|notice|encounter|run into|experience) [^.\n]*"
BODY_COMPLAINS = _any_of(_FAULT)
BODY_ANNOUNCES = _any_of(f"""
    (?:{_GLAD}|like|want(?:ed)?) to (?:[a-z]+ly )?(?:announce|share|introduce|invite you)
    {_GLAD} to (?:present|invite|report|inform), congrat(?:s|ulations), will be (?:holding|hosting)
    we(?:'ve| have)? (?:just |now |recently )?(?:released|launched|published|added|introduced)
    i(?:'ve| have)? (?:just|recently) (?:released|launched|published), (?:is|are) now available
    (?:has|have) (?:just |now )?been (?:released|added|published|launched|merged|integrated)
    (?:we(?:'ll| will)|there will) (?:be )?(?:having|holding|hosting|hold|host|meet|no)
    (?:next|weekly|monthly|regular) (?:[a-z]+ ){{0,3}}{_GATHERING}, join us, you are invited
    (?:anyone|everyone|all) (?:is|are) welcome, register (?:here|now|at|for), registration is
    (?:we're|are|is) (?:hiring|recruiting|organi[sz]ing), applications? (?:are invited|deadline)
    how to apply, apply (?:here|now|by), (?:ideal|successful) candidates?
    will be (?:[a-z]+ly )?(?:down|offline|unavailable|held|removed|migrated|upgraded)
    (?:just )?to let (?:you|everyone) know, ^reminder, (?:please )?contact (?:me|us) (?:at|on|via)
    (?:will|willing to|happy to) (?:pay|compensate), (?:your|a) (?:cv|resume), salary, freelancers?
    agenda, attendees, action items, what's new, changelog, release notes, heads[ -]up, fyi
""")
BODY_HINTS = _any_of("""
    (?:can|is|are|will) now, now (?:has|have|includes?|supports?|available), starting (?:from|with)
    (?:feedback|comments|suggestions|contributions) (?:is |are )?welcome, let us know
    check (?:it )?out, thanks to, stay tuned, enjoy
    we hope, hope (?:you|this|it) (?:find|helps|is useful), sign up
    (?:i|we)(?:'ve| have)? (?:made|created|wrote|written|built|put together) an?, free trial
    here(?:'s| is| are) (?:a|an|some), you can (?:find|read|watch|download|use|try), of interest
    (?:might|may) be (?:interest(?:ed|ing)|useful), please (?:note|join|share)
    for more (?:info|details)
    we(?:'ll| will), (?:was|were) (?:added|released|published), for those (?:who|looking|interested)
    (?:a|the|this|our) new (?:[a-z]+ )?(?:feature|version|release|module|tool|extension|plugin)s?
""")

# What replies say.
_TROUBLE = "(?:problem|issue|error|question|bug|trouble|behaviou?r|challenge|situation)s?"
_NEWS = "(?:updates?|news|luck|progress|solutions?)"
_SOLVE = (
    "(?:(?:re)?solved?|figured? (?:it |this )?out|"
    "(?:find|found|get|got) (?:an?|any|the) (?:solution|answer|fix))"
)
ECHOES = "|".join(
    [
        _opens_with(f"(?:exact(?:ly)? )?(?:the )?same (?:{_TROUBLE}|here|for me), me too, bump"),
        r"^[^a-z0-9]*(?:\+1|following|subscribing|subscribed|up)[^a-z0-9]*$",
        _any_of(f"""
            (?:i|we|i'm|im|i've|we're|am)(?: [a-z]+){{1,4}} (?:same|similar) {_TROUBLE}
            (?:^|[,.!] *)(?:having|facing|getting|seeing|got)(?: [a-z]+){{0,3}} same {_TROUBLE}
            (?:i|we|i'm|im|i've|we're) (?:[a-z]+ )?also (?:[a-z]+ ){{1,2}}(?:this|that) {_TROUBLE}
            (?:have|having|get|getting|seeing|facing) (?:this|that)(?: {_TROUBLE})? (?:too|as well)
            same (?:{_TROUBLE} )?here, any {_NEWS} (?:on|here|yet)
            (?:also|too) (?:like|want) to know
            (?:did|have|has|were) (?:you|any(?:one|body)) (?:[a-z]+ ){{0,3}}{_SOLVE}
        """),
        rf"any {_NEWS} *(?:[?.!]|$)",
    ]
)
ADVISES = _any_of("""
    try, you (?:can|could|should|need|have to|may|might|must), make sure, https?, turns? out
    (?:fixed|solved|resolved) (?:it|this|the|by|for me), (?:the|my|a) (?:fix|solution) (?:is|was)
    work(?:ed|s) for me, what worked, workaround is, caused by, due to, had to, the reason
    answered, explained, described, documented
""")
SOLVED = _any_of("""
    (?:i|we)(?:'ve)?(?: [a-z]+){0,2} (?:solved|fixed|resolved|figured (?:it |this )?out)
    got it (?:working|to work), found (?:the|a) (?:solution|fix), found the (?:cause|answer|problem)
    (?:problem|issue) (?:is |was |has been )?(?:now )?(?:solved|fixed|resolved)
    ^solved, never ?mind
    (?:it|that|this) (?:worked|solved|fixed|did the trick)
    (?:works|working) (?:now|perfectly|great)
    (?:it|that|this) works(?:[.!,]| *$), exactly what i (?:needed|wanted|was looking for)
""")
UNSOLVED = "|".join(
    [
        QUESTION_MARK,
        _any_of("""
            worked (?:fine |well )?(?:before|until|yesterday)
            still, unfortunately, no luck, same (?:problem|issue|error|result), not work(?:s|ing)?
            (?:does|did|is|wo)(?:n'?t| not) (?:work|help|solve|fix)(?:ing)?, can'?t, cannot, unable
            (?:not|n't|never|haven't|hasn't) (?:yet |been )?(?:solved|fixed|resolved|found|figured)
        """),
    ]
)
