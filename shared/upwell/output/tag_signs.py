"""Whoever searches or watches for "Passover" also wants "#Passover", which the pipeline counts as another word."""

import re

_TAG_SIGN = re.compile(r"[#＃$](?=[^\W\d])")


def without_tag_signs(text: str) -> str:
    """
    >>> without_tag_signs("#Passover $TSLA C# $5")
    ' Passover  TSLA C# $5'
    """
    return _TAG_SIGN.sub(" ", text)
