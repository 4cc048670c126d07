// What the page knows of every window and story held. A story's text is loaded only when it is shown.

const LOADED_AT_ONCE = 50;
// Loaded text is dropped this often. That bounds its memory, and an author may since have asked not to be shown.
const RELOAD_MS = 60000;
const catalogue = { outline: { starts: [], posts: [], scores: [], window_seconds: 0 }, stories: [], version: 0 };
const entries = new Map();
let loaded = new Map();

// `afresh` after a new connection, since another server counts its versions anew.
async function updateCatalogue(afresh) {
  const { entries: changed, oldest, ...facts } = await source.overview(afresh ? 0 : catalogue.version);
  if (afresh) entries.clear();
  if (afresh || Date.now() > catalogue.reloadAt) [loaded, catalogue.reloadAt] = [new Map(), Date.now() + RELOAD_MS];
  for (const [id, serial, version, began, news, ended, voices, peak, lang, withdrawn] of changed) {
    entries.set(id, { id, serial, version, began, news, ended, voices, peak, lang, withdrawn });
  }
  for (const entry of entries.values()) if (entry.serial < oldest) entries.delete(entry.id);
  const stories = [...entries.values()].filter((entry) => !entry.withdrawn && entry.news.length);
  const openings = Array.from(Float64Array.from(stories, (entry) => entry.news[0]).sort());
  const lastNews = stories.reduce((last, entry) => Math.max(last, entry.news.at(-1)), -Infinity);
  const lastEnd = (facts.outline.starts.at(-1) ?? -Infinity) + facts.outline.window_seconds;
  const languages = new Set(stories.map((entry) => entry.lang).filter(Boolean));
  Object.assign(catalogue, facts, { stories, openings, languages, lastEnd, newest: Math.max(lastNews, lastEnd) });
}

const storiesIn = (lang) => (lang ? catalogue.stories.filter((entry) => entry.lang === lang) : catalogue.stories);

// Each entry with its `messages`, and its `starts` and `authors` in the windows that listed it.
async function loadStories(wanted) {
  const held = loaded;
  const missing = wanted.filter((entry) => held.get(entry.id)?.version !== entry.version);
  for (let first = 0; first < missing.length; first += LOADED_AT_ONCE) {
    const batch = missing.slice(first, first + LOADED_AT_ONCE);
    const found = new Map((await source.stories(batch.map((entry) => entry.id))).map((story) => [story.id, story]));
    for (const entry of batch) held.set(entry.id, { ...entry, ...found.get(entry.id) });
  }
  return wanted.map((entry) => held.get(entry.id)).filter((story) => story?.messages);
}

// The `count` items with the greatest `measure`, greatest first, without sorting them all.
function foremost(items, count, measure) {
  const least = Float64Array.from(items, measure).sort().at(-count) ?? -Infinity;
  return items.filter((item) => measure(item) >= least).sort((a, b) => measure(b) - measure(a)).slice(0, count);
}
