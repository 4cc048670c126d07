"""Takes Markdown's emphasis, links and quoted lines out of one text."""

import re

# The marks stand at the outer edges of words. Giving up at the next opening mark keeps the search linear.
_EMPHASIS = re.compile(
    r"""(?: (?<![A-Za-z0-9*]) (\*{1,3}+ | ~~ | \|\| | `{1,3}+) | (?<![\w@#/:]) (_{1,3}+) )
    (?=[\w#@$*"“\[]) ( (?: (?!\s(?(1)\1|\2)) . ){1,400}? ) (?<=\S)
    (?(1) \1(?![A-Za-z0-9]) | \2(?!\w) )""",
    re.VERBOSE,
)
_FIRST_UNDERSCORE = re.compile(r"_(?<![\w@#]_)")
# The address is left out if it is only a path on the same site.
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\((?:([a-z]+://(?:[^\s()]|\([^\s()]*\))*)|/[^\s()]*)\)")
_REDDIT_MEDIA = re.compile(r"!\[(?:gif|img)\]\([\w|-]+\)")
# Not the faces ">_<" and ">.<", a comparison such as ">50 dead", or the arrows of ">>> read this <<<".
_QUOTED_LINE = re.compile(r"^[ \t]*+>(?:>?[ \t]|>?$|>?(?=[^\W\d_]|[\"“@#*\[]))[^\n]*+\n?", re.MULTILINE)
_LINE_WITH_SIGN = re.compile(r"\n[ \t]*+>")
_WORD_OUTSIDE_LINK = re.compile(r"(?<!\S)(?!\S*://|@)\S*?\w")


def without_markdown(text: str) -> str:
    """The text without emphasis marks, and with each Markdown link as its words and then its address.

    >>> without_markdown("**Bank** of _England_ [said](https://example.org) 2*3*4")
    'Bank of England said https://example.org 2*3*4'
    """
    if "](" in text:
        text = _LINK.sub(r"\1 \2", _REDDIT_MEDIA.sub("\n", text))
    for _ in range(2):  # One kind of emphasis may be inside another.
        if text.count("*") < 2 and not ("`" in text or "~~" in text or "||" in text or _FIRST_UNDERSCORE.search(text)):
            break
        text = _EMPHASIS.sub(r"\3", text)
    return text.replace("\\_", "_")


def without_quotes(text: str) -> str:
    """The text without the lines that quote someone with ">". A post that only quotes keeps them, less the signs."""
    if not _LINE_WITH_SIGN.search("\n" + text):
        return text
    own = _QUOTED_LINE.sub("", text)
    return own if _WORD_OUTSIDE_LINK.search(own) else _QUOTED_LINE.sub(lambda line: line[0].lstrip("> \t"), text)
