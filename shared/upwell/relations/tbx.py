"""Accepted pairs as a term base in TBX (ISO 30042:2008), which terminology and translation tools import."""

import re
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from upwell.output.display import printable
from upwell.relations.decisions import Decisions

_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def term_base(accepted: Decisions) -> bytes:
    """An entry for each concept, with all its terms. A pair of another kind is a reference between two entries."""
    language = {term: lang for pair in accepted for term, lang in ((pair.a, pair.lang_a), (pair.b, pair.lang_b))}
    examples = {
        term: pair.example for pair in accepted[::-1] for term in pair[:2] if term.lower() in pair.example.lower()
    }
    concepts = {term: [term] for term in language}
    for pair in accepted:
        if pair.kind == "same concept" and concepts[pair.a] is not concepts[pair.b]:
            terms = concepts[pair.a] + concepts[pair.b]
            concepts |= dict.fromkeys(terms, terms)

    commonest = Counter(language.values()).most_common(1)
    root = Element("martif", {"type": "TBX", "xml:lang": commonest[0][0] if commonest else "und"})
    source = SubElement(SubElement(SubElement(root, "martifHeader"), "fileDesc"), "sourceDesc")
    _add(source, "p", "Terms that Upwell proposed and a person accepted.")
    body = SubElement(SubElement(root, "text"), "body")
    firsts = dict.fromkeys(terms[0] for terms in concepts.values())
    entries = {first: SubElement(body, "termEntry", id=f"c{number}") for number, first in enumerate(firsts, 1)}
    for pair in accepted:
        for term, other in (pair[:2], pair[1::-1]):
            entry, target = entries[concepts[term][0]], entries[concepts[other][0]]
            if entry is not target:
                _add(
                    entry, "ref", f"{other} ({pair.kind or 'related'})", type="crossReference", target=target.get("id")
                )
    for first, entry in entries.items():
        for lang in dict.fromkeys(language[term] for term in concepts[first]):
            in_language = SubElement(entry, "langSet", {"xml:lang": lang})
            for term in (term for term in concepts[first] if language[term] == lang):
                group = SubElement(in_language, "tig")
                _add(group, "term", term)
                if term in examples:
                    _add(group, "descrip", examples[term], type="context")
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _add(parent: Element, tag: str, text: str, **attributes: Any) -> None:
    SubElement(parent, tag, attributes).text = _NOT_IN_XML.sub("", printable(text))
