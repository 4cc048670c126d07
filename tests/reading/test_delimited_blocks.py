import random

import pytest

from tests.support.post_files import read
from upwell.reading import delimited, sources

SOUND = ["plain", '"a,b;c|d\te"', '"two\nlines"', '"cr\r\nlf"', '"say ""hi"""', 'in"side', "", "NA", "日本", '""', "\\"]
FAULTY = ['"open', '"closed"late', "a,b;c|d\te", "\udcff", "bare\rreturn", "x\n"]
FAULTY += ['"a\tb\n1\t2024-03-01T12:00:00Z\tc"']  # In TSV, stray quotes in two whole rows.


@pytest.mark.parametrize("delimiter", ",\t;|")
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_arrow_reads_sound_blocks_as_the_careful_reader_does(tmp_path, monkeypatch, delimiter, ending):
    rng = random.Random(delimiter + ending)
    rows = [["id", "created_at", "text", "note"]]
    for number in range(400):
        time = "never" if rng.random() < 0.05 else "2024-03-01T12:00:00Z"
        rows.append([str(number), time, rng.choice(FAULTY if rng.random() < 0.03 else SOUND), rng.choice(SOUND[:2])])
    content = "".join(delimiter.join(row) + ending for row in rows).encode(errors="surrogateescape")
    monkeypatch.setattr(sources, "BLOCK_BYTES", 300)
    careful = read(tmp_path, content)

    by_arrow, parse = [], delimited._parse_sound
    monkeypatch.setattr(delimited, "COLUMNAR_BYTES", 0)
    monkeypatch.setattr(delimited, "_parse_sound", lambda *block: by_arrow.append(parse(*block)) or by_arrow[-1])
    assert read(tmp_path, content) == careful
    assert sum(map(len, by_arrow)) > 100
    assert careful.rejected
