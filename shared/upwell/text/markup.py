"""Takes HTML out of texts, with its entities and the like codes that R, Discord, Slack and Excel write."""

import html
import re
from functools import lru_cache

import polars as pl

from upwell.text.rewriting import one_by_one, where

_BLOCKS = (
    "address|article|aside|blockquote|br|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|header|"
    "hr|img|li|ol|p|pre|section|table|td|th|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|body|center|cite|code|del|em|font|html|i|iframe|ins|mark|q|s|script|small|"
    "span|strike|strong|style|sub|sup|u|video"
)
# The last tag may have lost its end, where an export cut the text.
_REST_OF_TAG = r"""(?:[\s/](?:"[^"<]*"|[^<>])*(?:>|$)|>)"""
# People write "<3", "a<b" and "<your name>" too, so a text is taken for HTML only if it has one of these.
_SURELY_HTML = re.compile(
    rf"(?i)</(?:{_BLOCKS}|{_INLINE})>|<(?:p|br|hr) ?/?>|<(?:{_BLOCKS}|{_INLINE})\s[^<>=]*=\s*[\x22'\w]"
)
_UNSHOWN = r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|<!doctype[^<>]*>"
_QUOTE_OPENS, _QUOTE_CLOSES = "\x02", "\x03"

_ENTITY = re.compile("&#?[0-9A-Za-z]{1,8};")
_character = lru_cache(maxsize=1000)(html.unescape)
# Codes in angle brackets, each with what a reader sees of it.
_CODES = [
    (re.compile(r"<a?(:\w+:)\d+>"), r" \1 "),  # Discord's emoji.
    (re.compile(r"<@[!&]?(\d+|[UW][0-9A-Z]+)(?:\|[^<>]*)?>"), r"@\1"),
    (re.compile(r"<(/[\w -]+):\d+>"), r"\1"),  # Discord's commands.
    (re.compile(r"<#[CG][0-9A-Z]+\|([^<>]+)>"), r"#\1"),  # Slack's channels.
    (re.compile(r"<!(here|channel|everyone)(?:\|[^<>]*)?>"), r"@\1"),
    (re.compile(r"<(?:!subteam\^|!date\^|mailto:|tel:)[^<>|]*\|([^<>]*)>"), r"\1"),
    (re.compile(r"<(?:#\d+|#[CG][0-9A-Z]+\|?|!subteam\^\w+|t:\d+(?::\w)?)>"), "…"),  # The export has no name for these.
    (re.compile(r"<!\[CDATA\[|\]\]>"), ""),
]
_EXCEL_RETURN = "_x000D_"
# R writes a character that its encoding lacks as <U+1F602>, and a byte that it cannot read as <f0>.
_R_ESCAPES = re.compile(r"(?:<U\+[0-9A-F]{4,8}>|<[89abcef][0-9a-f]>|<d[0-9]>)+")
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]+)>")


def without_html(texts: pl.Series) -> pl.Series:
    r"""Texts from any source, with HTML stripped where they have it, and entities and other codes decoded.

    >>> without_html(pl.Series(["<p>Marks &amp; <b>Spencer</b><br>caf<U+00E9></p>", "a<b <3"])).to_list()
    ['Marks & Spencer\ncafé', 'a<b <3']
    """
    return where(without_tags(texts), f"[&<]|{_EXCEL_RETURN}", one_by_one(decoded))


def html_text(markup: pl.Series) -> pl.Series:
    """The text of posts that are known to be HTML. A block starts a line, and a quoted line starts with "> "."""
    return where(_stripped(markup), "&", one_by_one(_unescaped))


def without_tags(texts: pl.Series) -> pl.Series:
    """The first half of `without_html`."""
    return where(texts, _SURELY_HTML.pattern, _stripped)


def decoded(text: str) -> str:
    """The second half, for one text. Discord's <:name:id> becomes :name:, and its <@!id> becomes @id."""
    if "<" in text:
        text = _R_ESCAPES.sub(_r_characters, text)
        for code, seen in _CODES:
            text = code.sub(seen, text)
    text = text.replace(_EXCEL_RETURN, "\r")
    return _unescaped(_unescaped(text))  # Twice, since posts that were passed on by a feed carry "&amp;amp;".


def has_html(text: str) -> bool:
    return "<" in text and _SURELY_HTML.search(text) is not None


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: _character(entity[0]), text) if "&" in text else text


def _stripped(markup: pl.Series) -> pl.Series:
    markup = markup.str.replace_all(_UNSHOWN, "")
    markup = markup.str.replace_all(f"(?i)<blockquote{_REST_OF_TAG}", f"\n{_QUOTE_OPENS}")
    markup = markup.str.replace_all("(?i)</blockquote>", f"\n{_QUOTE_CLOSES}")
    markup = markup.str.replace_all(f"(?i)(?:</?(?:{_BLOCKS}){_REST_OF_TAG}\\s*)+", "\n")
    markup = markup.str.replace_all(f"</?[A-Za-z][A-Za-z0-9-]*{_REST_OF_TAG}", "")
    return where(markup, f"[{_QUOTE_OPENS}{_QUOTE_CLOSES}]", one_by_one(_with_quote_signs)).str.strip_chars()


def _with_quote_signs(text: str) -> str:
    lines, depth = [], 0
    for line in text.split("\n"):
        depth = max(depth + line.count(_QUOTE_OPENS) - line.count(_QUOTE_CLOSES), 0)
        if words := line.replace(_QUOTE_OPENS, "").replace(_QUOTE_CLOSES, "").strip():
            lines.append(f"> {words}" if depth else words)
    return "\n".join(lines)


def _r_characters(escapes: re.Match[str]) -> str:
    codes = (int(digits, 16) for digits in _R_CHARACTER.findall(escapes[0]))
    characters = "".join(chr(code) for code in codes if 0xA0 <= code <= 0x10FFFF)
    # An emoji may come as the two halves that UTF-16 uses. One whose bytes are lost still breaks a phrase.
    return characters.encode("utf-16", "surrogatepass").decode("utf-16", "replace") or "\ufffd"
