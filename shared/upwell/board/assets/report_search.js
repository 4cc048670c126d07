// Searches a report. Its index gives the pipeline's word for every spelling in the stories, so that a query is folded
// by looking its words up. A spelling that no story has is matched loosely.

// Scripts that glue small words onto others, or that have no spaces.
const GLUED = /[\p{sc=Arabic}\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
// What is never part of a word. The pipeline also drops links and "RT".
const BETWEEN_WORDS = /https?:\/\/\S+|(?<!\S)rt(?!\S)|[\s—…()“”"!?#]/;
const WORD_BREAKER = new Intl.Segmenter("en", { granularity: "word" });

function reportSearch({ spellings, words }) {
  // Most spellings are plain, and folding them all would take long.
  const looseSpellings = Object.entries(spellings).map(([text, word]) => [/[^ -~]|(.)\1\1/.test(text) ? loosely(text) : text, word]);

  // The numbers of the words that `text` may be.
  function wordsLike(text) {
    if (Object.hasOwn(spellings, text)) return [spellings[text]];
    const sought = loosely(text);
    return looseSpellings.filter(([spelling]) => spelling === sought).map(([, word]) => word);
  }

  function wordsAround(text) {
    const sought = loosely(text);
    const overlaps = (spelling) => spelling.includes(sought) || (spelling.length > 2 && sought.includes(spelling));
    return looseSpellings.filter(([spelling]) => overlaps(spelling)).map(([, word]) => word);
  }

  // For each word in a run of characters without spaces, the words that it may be.
  function read(run) {
    const whole = wordsLike(run.replace(/^[^\p{L}\p{N}@]+|['’]s$|[.,:;'’]+$/gu, ""));
    if (whole.length) return [whole];
    const parts = [...WORD_BREAKER.segment(run)].filter((part) => part.isWordLike).map((part) => part.segment);
    return parts.map((part) => (wordsLike(part).length || !GLUED.test(part) ? wordsLike(part) : wordsAround(part)));
  }

  function placesOf(word) {
    let place = 0;
    return words[word].split(",").map((step) => (place += Number(step)));
  }

  // The places in the report of the stories that have every word.
  return (query) => {
    const [first = [], ...others] = query.toLowerCase().split(BETWEEN_WORDS).filter(Boolean).flatMap(read)
      .map((alternatives) => new Set(alternatives.flatMap(placesOf)));
    return [...first].filter((place) => others.every((places) => places.has(place)));
  };
}
