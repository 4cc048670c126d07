"""Hand-made output messages."""

from upwell.model.windows import iso

FIRST_START = 1_700_000_100


def story(name, state="new", authors=40, keywords=None, text=None, url=None, author="ana"):
    example = {"id": "1", "created_at": iso(FIRST_START), "author": author, "url": url, "text": text or f"On {name}"}
    return {
        "id": f"id of {name}",
        "state": state,
        "title": name,
        "keywords": keywords or name.split(),
        "score": 2.0 * authors * (state != "ended"),
        "authors": authors * (state != "ended"),
        "examples": [] if state == "ended" else [example],
    }


def start(number):
    return FIRST_START + 300 * number


def window(number, *stories, keywords=None, **more):
    listed = keywords or [keyword for told in stories if told["state"] != "ended" for keyword in told["keywords"]]
    best = max((told["score"] for told in stories), default=50.0)
    return {
        "schema": 1,
        "id": f"{iso(start(number))}/300",
        "window_start": iso(start(number)),
        "window_end": iso(start(number + 1)),
        "posts": 1000 + number % 50,
        "bursts": [
            {"rank": rank, "keyword": keyword, "score": best / rank, "count": 40, "expected": 1.5}
            for rank, keyword in enumerate(listed, 1)
        ],
        "stories": list(stories),
        **more,
    }


def relation(a, b, day="2023-11-14", rank=1):
    return {
        "schema": 1,
        "id": f"{day}/{a}/{b}",
        "day": day,
        "rank": rank,
        "a": a,
        "b": b,
        "similarity": 0.91,
        "lag_days": 1,
        "chance": 0.002,
        "first_day": "2023-11-07",
        "timeline_a": [3, 4, None, 5, 90, 20, 6, 4],
        "timeline_b": [5, 3, None, 4, 6, 70, 25, 3],
        "totals": [900, 950, None, 1000, 1100, 1000, 900, 950],
    }
