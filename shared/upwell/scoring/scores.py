"""The scores, by the name that `--score` takes."""

from upwell.scoring.paper import Paper
from upwell.scoring.score import Score
from upwell.scoring.surprise import Surprise
from upwell.settings.detection import Ranking

SCORES: dict[str, type[Score]] = {"surprise": Surprise, "paper": Paper}


def score_for(ranking: Ranking) -> Score:
    return SCORES[ranking.score](ranking)
