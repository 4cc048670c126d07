"""DuckDB SQL on every core: `python -m benchmarks.peers.duck POSTS STOPWORDS SECONDS [--detect]`.

In its favour, a keyword's average is taken since it was first seen, with no leaving and entering the table again.
"""

import json
import sys
import tempfile
from pathlib import Path

import duckdb
import eldc
import pyarrow as pa

COUNT = r"""
CREATE TABLE counts AS
WITH posts AS (
    SELECT epoch_ms(created_at) // ($seconds * 1000) AS win, regexp_replace(text, 'https?://\S+', ' ', 'g') AS text
    FROM read_ndjson($path, columns = {created_at: 'TIMESTAMP', text: 'VARCHAR'})
), tagged AS (
    SELECT win, text, language(text) AS lang FROM posts
), kept AS (
    SELECT win, list_filter(
        regexp_extract_all(lower(text), '[#@]?[\pL\pN_]+(?:[''.-][\pL\pN_]+)*'),
        lambda word: NOT list_contains(coalesce(stopwords.words, $english), word)
    ) AS w
    FROM tagged LEFT JOIN stopwords USING (lang)
), grams AS (
    SELECT win, unnest(w) AS a, unnest(w[2:]) AS b, unnest(w[3:]) AS c FROM kept
)
SELECT win, keyword, count(*) AS n
FROM (SELECT win, unnest([a, a || ' ' || b, a || ' ' || b || ' ' || c]) AS keyword FROM grams)
WHERE keyword IS NOT NULL
GROUP BY ALL
"""

RANK = """
WITH sizes AS (
    SELECT win, sum(n) AS size, lag(sum(n)) OVER (ORDER BY win) AS size_before FROM counts GROUP BY win
), history AS (
    SELECT win, keyword, n,
        CASE WHEN lag(win) OVER past = win - 1 THEN lag(n) OVER past ELSE 0 END AS before,
        sum(n) OVER past - n AS arrivals, win - first(win) OVER past AS age
    FROM counts SEMI JOIN (SELECT keyword FROM counts GROUP BY ALL HAVING count(*) > 1) USING (keyword)
    WINDOW past AS (PARTITION BY keyword ORDER BY win ROWS UNBOUNDED PRECEDING)
), rises AS (
    SELECT win, keyword, n / size - before / size_before AS rise
    FROM history JOIN sizes USING (win)
    WHERE age > 0 AND arrivals >= age AND n >= before AND rise > 0
)
SELECT win, coalesce(top, []) FROM sizes
LEFT JOIN (SELECT win, min_by(keyword, (-rise, keyword), 10) AS top FROM rises GROUP BY win) USING (win) ORDER BY win
"""


def main(path: str, stopwords_path: str, seconds: int, detect: bool) -> None:
    lists = json.loads(Path(stopwords_path).read_bytes())
    with tempfile.TemporaryDirectory() as spill:
        db = duckdb.connect(config={"temp_directory": spill, "preserve_insertion_order": False})
        db.execute("SET enable_progress_bar = false")
        db.register("stopwords", pa.table({"lang": list(lists), "words": list(lists.values())}))
        if detect:
            eldc.init()
            db.create_function("language", _languages, ["VARCHAR"], "VARCHAR", type="arrow")
        else:
            db.execute("CREATE MACRO language(text) AS 'en'")
        db.execute(COUNT, {"path": path, "seconds": seconds, "english": lists["en"]})
        for window, top in db.execute(RANK).fetchall():
            print(json.dumps({"start": window * seconds, "top": top}))


def _languages(texts: pa.ChunkedArray) -> pa.Array:
    return pa.array(map(eldc.detect, texts.to_pylist()), pa.string())


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), "--detect" in sys.argv)
