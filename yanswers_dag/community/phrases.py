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
_EVENT = "(?:webinar|workshop|conference|hackathon|symposium|summit|course|seminar|bootcamp)s?"
_DAY = """
    today, tomorrow, (?:mon|tues|wednes|thurs|fri)days?, deadline, [0-9]{1,2} ?[ap]m
    (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:y|ber)|ch|il|e|ust)? [0-9]+[a-z]*
"""
_ROLE = "(?:developer|programmer|engineer|scientist|expert|freelancer|consultant|post.?doc[a-z]*)s?"
_PRODUCT = "(?:feature|module|extension|plugin|add-on|release|tool|package|library|tutorial)s?"
_SHIPPED = "(?:released|launched|published|added|introduced|merged|integrated|developed|updated)"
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
TITLE_ASKS = _any_of(f"""
    ^(?:how|what|why|where|which|who|is|are|can|could|does|do|should|would|any|anyone|need|add|no)
    ^looking for, how (?:to|do|can), questions?, help, advice, suggestions?, request, issues?
    should, not, when, best, assistance, warnings?, confusing, problematic, there is no, {_FAULT}
""")
TITLE_ANNOUNCES = "|".join(
    [
        _opens_with(f"""
            ann, announce(?:ment)?, announcing, introducing, psa, reminder, welcome to, show hn
            new (?:[a-z]+ ){{0,2}}{_PRODUCT}, about the .* category, save the date, don't forget
            {_DATE}, notes? on, terms of service, privacy policy, code of conduct
        """),
        r"^[^a-z0-9]*(?:jobs?|hiring|release) *[]:]|📣|📢|🎉",
        _any_of(f"""
            release notes, changelog, newsletter, {_VERSION} (?:is |has been )?(?:released|out)
            (?:is|are) (?:now|released), now (?:available|released|live|open|supports?)
            (?:weekly|monthly|community|developers?|dev|next|no) (?:[a-z]+ ){{0,2}}{_GATHERING}
            meeting (?:notes|minutes|agenda), {_GATHERING}.* {_DATE}, call for [a-z]+
            {_ROLE} (?:required|wanted|needed|sought), will pay, (?:is|are|we're) hiring
            (?:scheduled|planned|upcoming) (?:[a-z]+ )?(?:maintenance|downtime|outage)
            (?:job|open|phd|funding|{_ROLE}) (?:opening|position|opportunit[a-z]+)s?
        """),
    ]
)
TITLE_HINTS = _any_of(f"""
    {_GATHERING}, {_EVENT}, {_DAY}, {_ROLE}, an? {_PRODUCT} (?:for|to), 20[0-9]{{2}}, week, now, new
    releas(?:e|ed|es), available, will, added, tutorials?, maintenance, updat(?:e|es|ed|ing), news
    upgraded?, changes, highlights, roadmap, survey, jobs?, upcoming, award, thanks?, published, fyi
    announcements?, demo, invitation, guidelines, paper, publications?, showcase, slides, talks?, we
    migrat(?:ed|ion), transition, (?:re)?moved, deprecated, improve(?:d|ments), free, open.source
    opportunit(?:y|ies), collaboration, introduction, community, research, university, vote, outage
""")

# What bodies say.
BODY_ASKS = _any_of("""
    how (?:do|can|could|should|would|i), is (?:there|it), am i, do i, can i, are there, should i
    (?:can|could|does|has|would) (?:any|some)(?:one|body), (?:can|could) you, do you think
    (?:i|we)(?:'m| am|'re| are|'ve been| have been| have|'ve| was| were)? (?:try|tried|trying)
    i(?:'m| am) (?:looking|new|having|getting|unable|not|facing|stuck|confused|using|working)
    i (?:need|want|wish|get|got|can'?t|cannot|couldn'?t|could not|don'?t|do not), i(?:'ve)? noticed?
    any (?:ideas?|help|suggestions?|advice|hints?|tips|thoughts|way|insights?|pointers?), wonder
    wondering, curious, struggling, seeking (?:advice|help|guidance), appreciate any, ^looking
    (?:please|pls) (?:help|advise|suggest), (?:help|tell) me, thanks? (?:you )?in advance
    (?:my|a) questions?, (?:like|want(?:ed)?) to (?:ask|know), need (?:some )?(?:help|advice)
    i have (?:an? )?(?:problem|issue|trouble), expected (?:behaviou?r|result), steps to reproduce
    would (?:love|be [a-z]+) if, (?:it would|would it) be (?:[a-z]+ )?(?:nice|great|good|useful)
""")
# Notices say these too, but less often.
BODY_DOUBTS = _any_of(f"{_FAULT}, how to, a way to, (?:when|if|but) i, what(?:'s| is| are), should")
# A notice often ends by inviting questions and reports of faults, which are not its own.
INVITES_FEEDBACK = r"if you (?:have|find|see|notice|encounter|run into|experience) [^.\n]*"
BODY_ANNOUNCES = _any_of(f"""
    (?:{_GLAD}|like|love|want(?:ed)?|here) to (?:[a-z]+ly )?(?:share|introduce|thank|point out)
    to (?:announce|invite you), {_GLAD} to (?:present|invite|report|inform|join), congrat[a-z]+
    (?:we|team)(?:'ve| have| has)? (?:just |now |recently )?{_SHIPPED}, i'm sharing, not a question
    i(?:'ve| have)? (?:just |recently )?(?:released|published|pushed), (?:is|are) now available
    (?:has|have) (?:just |now )?been {_SHIPPED}, now (?:possible to|has|includes|supports)
    (?:we(?:'ll| will)|there will) (?:be )?(?:having|holding|hosting|hold|host|meet|no), attendees
    (?:next|weekly|monthly|regular) (?:[a-z]+ ){{0,3}}{_GATHERING}, join (?:us|our), you are invited
    (?:anyone|everyone|all|feedback|comments|contributions) (?:is |are )?(?:very )?welcome, agenda
    register (?:here|now|at|for), (?:we're|are|is) (?:hiring|recruiting|organi[sz]ing), action items
    how to apply, apply (?:here|now|by), (?:ideal|successful) candidates?, job description
    (?:looking|seek|seeking|need) (?:for |to )?(?:hire|an? (?:[a-z0-9]+ ){{0,4}}{_ROLE})
    be (?:[a-z]+ly )?(?:down|offline|unavailable|held|migrated|upgraded), any inconvenience, ^fyi
    to let (?:you|everyone) know, (?:inform|notify) (?:you|the community), ^reminder, heads[ -]up
    contact (?:me|us) (?:at|on|via), (?:will|willing to|happy to) (?:pay|compensate), your cv
    for future reference, for those (?:who|looking|interested), (?:this|our) survey
    this (?:video|post|note|tutorial|guide) (?:shows|explains|describes|is for|is to)
""")
BODY_HINTS = _any_of(f"""
    (?:can|is|are|will) now, starting (?:from|with), let us know, feel free, check (?:it )?out
    thanks to, stay tuned, enjoy, we hope, hope (?:you|this|it) (?:find|helps|is), of interest
    (?:i|we)(?:'ve| have)? (?:made|created|wrote|written|built|compiled|put together) (?:an?|some)
    (?:just|recently) (?:made|finished|completed), some information, what you think, what's new
    (?:i|i've|i have|was|were) {_SHIPPED}, here(?:'s| is| are) (?:a|an|some), we(?:'ll| will| plan)
    you can (?:find|read|watch|download|use|try), can be (?:found|downloaded), may be useful
    please (?:note|join|share|see|send|contact), more (?:info|information|details)
    (?:for|to) (?:those|anyone), (?:if|in case) you(?:'re| are| want| use), {_GATHERING}
    (?:a|the|this|our) new (?:[a-z]+ )?{_PRODUCT}, {_DAY}, sign up, free trial, freelance, github
    (?:it|this|which|that|{_PRODUCT}) (?:allows|enables|offers|provides), open.source, changelog
    amazing(?:ly)?, awesome, cool, neat, exciting, interest(?:ing|ed in), {_EVENT}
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
