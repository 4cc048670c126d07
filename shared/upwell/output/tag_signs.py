"""Whoever searches or watches for "Passover" also wants "#Passover", which the pipeline counts as another word."""

import re

_TAG_SIGN = re.compile(r"[#＃](?=\d*[^\W\d])|\$(?=[^\W\d])")


def without_tag_signs(text: str) -> str:
    """
    >>> without_tag_signs("#Passover #9News $TSLA C# #1 $5m")
    ' Passover  9News  TSLA C# #1 $5m'
    """
    return _TAG_SIGN.sub(" ", text)
