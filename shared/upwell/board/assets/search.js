// Finds stories by their words and their time.

const RESULTS_AT_ONCE = 24;
const results = { address: "", shown: RESULTS_AT_ONCE };

// The message that best shows why a story was found: by the query's words in its headline, and then in the rest.
function bestMatch(story, query) {
  const words = loosely(query).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const hits = (...texts) => {
    const text = loosely(texts.join(" "));
    return words.filter((word) => text.includes(word)).length;
  };
  const fit = ({ headline, keywords, examples }) => hits(headline) + hits(headline, ...keywords, ...examples.map((post) => post.text));
  return foremost([atPeak(story), ...story.messages.filter(isNews)], 1, fit)[0];
}

// The stories that have every word and that ran at some time in the range, biggest first.
async function foundStories({ q, from = null, to = null, lang }) {
  const ids = q.trim() ? new Set(await source.search(q)) : null;
  const inRange = (entry) => (to === null || entry.began <= to) && (from === null || (entry.ended ?? Infinity) >= from);
  const found = storiesIn(lang).filter((entry) => (!ids || ids.has(entry.id)) && inRange(entry));
  if (results.address !== location.hash) Object.assign(results, { address: location.hash, shown: RESULTS_AT_ONCE });
  const stories = await loadStories(foremost(found, results.shown, (entry) => entry.voices));
  const onclick = () => {
    results.shown += RESULTS_AT_ONCE;
    redraw();
  };
  const count = `${counted(found.length, "story", "stories")}${found.length > 1 ? ", biggest first" : ""}`;
  return [
    element("h2", { id: "count", key: "count", ariaLive: "polite" }, count),
    ...stories.map((story) => card(asOf(story, Infinity), { posts: 1, news: bestMatch(story, q) })),
    found.length > stories.length && note(element("button", { id: "more-results", className: "control", onclick }, "Show more")),
  ];
}

// A time field holds a time without a zone, which is meant in the zone that the page shows.
const fieldTime = (field) => (field.value ? seconds(field.value + (inUtc() ? "Z" : "")) : null);

function showTimeField(field, unix) {
  const offset = inUtc() ? 0 : new Date(unix * 1000).getTimezoneOffset() * 60;
  field.value = unix === null ? "" : new Date((unix - offset) * 1000).toISOString().slice(0, 16);
}

// Makes the fields say what the address says, but for the one that is being typed in.
function showSearchFields({ q, from, to }) {
  byId("range").hidden = q === null;
  if (byId("find").value !== (q ?? "")) byId("find").value = q ?? "";
  for (const [field, time] of [[byId("from"), from], [byId("to"), to]]) {
    if (field !== document.activeElement) showTimeField(field, time);
  }
}

// An empty search has the index made ready before the viewer has typed a word.
const prepareSearch = () => source.search("").catch((error) => console.warn(String(error)));

function watchSearchFields() {
  byId("find").addEventListener("focus", prepareSearch, { once: true });
  const search = () => {
    const [from, to] = [fieldTime(byId("from")), fieldTime(byId("to"))];
    go({ q: byId("find").value, from, to: to === null ? null : to + 59 }, chosen().q !== null);
  };
  for (const id of ["find", "from", "to"]) byId(id).oninput = search;
  byId("find").onkeydown = (event) => event.key === "Enter" && search();
}
