"""Takes HTML out of texts, with its entities and the like codes that R and Discord write."""

import html
import re
from collections.abc import Callable

import polars as pl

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
_SURELY_HTML = rf"(?i)</(?:{_BLOCKS}|{_INLINE})>|<(?:p|br|hr) ?/?>|<(?:{_BLOCKS}|{_INLINE})\s[^<>=]*=\s*[\x22'\w]"
_UNSHOWN = r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|<!doctype[^<>]*>"
_QUOTE_OPENS, _QUOTE_CLOSES = "\x02", "\x03"

_ENTITY = re.compile("&#?[0-9A-Za-z]{1,8};")
# R writes a character that its encoding lacks as <U+1F602>, and a byte that it cannot read as <f0>.
_R_ESCAPES = re.compile(r"(?:<U\+[0-9A-F]{4,8}>|<[89abcef][0-9a-f]>|<d[0-9]>)+")
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]+)>")


def without_html(texts: pl.Series) -> pl.Series:
    r"""Texts from any source, with HTML stripped where they have it, and entities and other codes decoded.

    >>> without_html(pl.Series(["<p>Marks &amp; <b>Spencer</b><br>caf<U+00E9></p>", "a<b <3"])).to_list()
    ['Marks & Spencer\ncafé', 'a<b <3']
    """
    texts = _where(texts, "<", lambda some: _where(_without_codes(some), _SURELY_HTML, _without_tags))
    return _unescaped(_unescaped(texts))  # Twice, since posts that were passed on by a feed carry "&amp;amp;".


def html_text(markup: pl.Series) -> pl.Series:
    """The text of posts that are known to be HTML. A block starts a line, and a quoted line starts with "> "."""
    return _unescaped(_without_tags(markup))


def _where(texts: pl.Series, pattern: str, rewrite: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The texts, with those that match `pattern` rewritten."""
    rows = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(rows, rewrite(texts.gather(rows))) if len(rows) else texts


def _each(rewrite: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    return lambda texts: pl.Series(list(map(rewrite, texts.to_list())), dtype=pl.String)


def _unescaped(texts: pl.Series) -> pl.Series:
    return _where(texts, _ENTITY.pattern, _each(lambda text: _ENTITY.sub(lambda found: html.unescape(found[0]), text)))


def _without_tags(markup: pl.Series) -> pl.Series:
    markup = markup.str.replace_all(_UNSHOWN, "")
    markup = markup.str.replace_all(f"(?i)<blockquote{_REST_OF_TAG}", f"\n{_QUOTE_OPENS}")
    markup = markup.str.replace_all("(?i)</blockquote>", f"\n{_QUOTE_CLOSES}")
    markup = markup.str.replace_all(f"(?i)(?:</?(?:{_BLOCKS}){_REST_OF_TAG}\\s*)+", "\n")
    markup = markup.str.replace_all(f"</?[A-Za-z][A-Za-z0-9-]*{_REST_OF_TAG}", "")
    return _where(markup, f"[{_QUOTE_OPENS}{_QUOTE_CLOSES}]", _each(_with_quote_signs)).str.strip_chars()


def _with_quote_signs(text: str) -> str:
    lines, depth = [], 0
    for line in text.split("\n"):
        depth = max(depth + line.count(_QUOTE_OPENS) - line.count(_QUOTE_CLOSES), 0)
        if words := line.replace(_QUOTE_OPENS, "").replace(_QUOTE_CLOSES, "").strip():
            lines.append(f"> {words}" if depth else words)
    return "\n".join(lines)


def _without_codes(texts: pl.Series) -> pl.Series:
    """Discord's <:name:id> becomes :name:, and its <@!id> becomes @id."""
    texts = texts.str.replace_all(r"<a?(:[0-9A-Za-z_]+:)[0-9]+>", " $1 ").str.replace_all(r"<@[!&]?([0-9]+)>", "@$1")
    return _where(texts, _R_ESCAPES.pattern, _each(lambda text: _R_ESCAPES.sub(_r_characters, text)))


def _r_characters(escapes: re.Match[str]) -> str:
    codes = (int(digits, 16) for digits in _R_CHARACTER.findall(escapes[0]))
    characters = "".join(chr(code) for code in codes if 0xA0 <= code <= 0x10FFFF)
    # An emoji may come as the two halves that UTF-16 uses. One whose bytes are lost still breaks a phrase.
    return characters.encode("utf-16", "surrogatepass").decode("utf-16", "replace") or "\ufffd"
