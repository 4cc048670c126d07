// The window's ranking of keywords, and one keyword's page.

const keywordLink = (term) => written("a", term, { key: term, className: "keyword", href: address({ keyword: term }) });

function ranking(message, lang) {
  if (!message || (catalogue.reviewed && message.bursts.length === 0)) return [];
  const inLanguage = lang && message.languages;
  const bursts = inLanguage ? (message.languages[lang]?.bursts ?? []) : message.bursts;
  const lengths = toPeak(bursts.map((burst) => burst.score));
  const rows = bursts.map((burst, place) => {
    const counts = element("small", {}, `${amount(burst.count)} · expected ${amount(burst.expected)}`);
    const meter = chart(`Score ${burst.score}`, { surge: `M0 0H${lengths[place]}V1H0z` });
    return element("li", { key: burst.keyword }, element("div", { className: "row" }, keywordLink(burst.keyword), counts), meter);
  });
  return [
    element("h2", {}, lang && !inLanguage ? "Keywords in all languages" : "Keywords"),
    element("ol", { id: "keywords" }, ...rows),
    rows.length === 0 && note("None is used more than expected."),
  ];
}

// Offers the languages that have a story, or a keyword in this window.
function showLanguages(message, lang) {
  const ranked = Object.entries(message?.languages ?? {}).filter(([, { bursts }]) => bursts.length).map(([code]) => code);
  const codes = [...new Set([...catalogue.languages, ...ranked, lang])].filter(Boolean);
  codes.sort((a, b) => languageName(a).localeCompare(languageName(b)));
  const option = (name, value) => element("option", { key: value, value }, name);
  patch(byId("language"), [option("All languages", ""), ...codes.map((code) => option(languageName(code), code))]);
  Object.assign(byId("language"), { value: lang ?? "", hidden: !lang && ranked.length === 0 && codes.length < 2 });
}

function keywordCurve({ counts, listed_only: listedOnly }) {
  const size = catalogue.outline.window_seconds;
  const coverage = listedOnly ? "list it among their keywords" : "list it, and the recent ones in which it had three voices or more";
  if (counts.length === 0) return [note(`None of the windows held ${coverage}.`)];
  const voices = counts.map(([start, count]) => [start, count]);
  const expected = counts.filter(([, , usual]) => usual !== null).map(([start, , usual]) => [start, usual]);
  const range = {
    from: Math.max(Math.min(counts[0][0], catalogue.outline.starts[0]), counts[0][0] - SPARKLINE_WINDOWS * size),
    to: Math.min(Math.max(counts.at(-1)[0] + size, catalogue.lastEnd), counts.at(-1)[0] + SPARKLINE_WINDOWS * size),
    peak: greatest([...voices, ...expected].map(([, value]) => value)),
  };
  return [
    figure("Voices in each window", range, (scale) => ({ voices: scale.bars(voices, size), expected: scale.levels(expected, size) })),
    note(`The line is the number expected. The chart shows the windows that ${coverage}.`),
  ];
}

// A history can take long to read, so the page is drawn without waiting, and it is read once a window.
const keywordHistory = { term: null, until: null, history: null };

function historyOf(term) {
  if (keywordHistory.term !== term || keywordHistory.until !== catalogue.lastEnd) {
    Object.assign(keywordHistory, { term, until: catalogue.lastEnd, history: keywordHistory.term === term ? keywordHistory.history : null });
    const arrived = (history) => {
      if (keywordHistory.term === term) keywordHistory.history = history;
      redraw();
    };
    source.keyword(term).then(arrived, () => (keywordHistory.term = null));
  }
  return keywordHistory.history;
}

async function keywordPage({ keyword, lang }) {
  const history = historyOf(keyword);
  const curve = history ? keywordCurve(history) : [note("Reading its history…")];
  const stories = await foundStories({ q: keyword, lang });
  return [element("article", { key: `keyword ${keyword}`, className: "whole new" }, written("h2", keyword), ...curve), ...stories];
}
