// The window's stories, those just before it, and the biggest of all.

const SPARKLINE_WINDOWS = 12;
const RECENT_STORIES = 6;
const FOUND_STORIES = 8;

// A story's voices in the windows up to `end`. A window that did not list it has an empty slot.
function sparkline(outline, trace, end) {
  const stop = lastUpTo(outline.starts, end) + 1;
  const starts = Array.from({ length: SPARKLINE_WINDOWS }, (_, slot) => outline.starts[stop - SPARKLINE_WINDOWS + slot]);
  const voices = starts.map((start) => trace.authors[trace.starts.indexOf(start)] ?? 0);
  return chart(`Voices in each window: ${voices.filter(Boolean).join(", ")}`, {
    slots: bars(voices.map(() => 0.06), 0.7),
    voices: bars(toPeak(voices).map((height) => height && Math.max(height, 0.1)), 0.7),
  });
}

function example(post, now) {
  const time = link(post.url, moment(Math.floor(seconds(post.created_at) / 60) * 60, now));
  const byline = element("small", {}, post.author && written("bdi", post.author), post.author && " · ", time);
  return element("blockquote", { dir: direction(post.text) }, written("p", post.text), byline);
}

function card(story, { state, label, facts, voices, examples, now }) {
  const chips = story.keywords.slice(0, state === "ended" ? 4 : 10).map(termButton);
  return element(
    "article",
    { className: state },
    element("div", { className: "facts" }, element("span", { className: "badge" }, label), element("small", {}, facts), voices),
    written("h3", story.title),
    element("div", { className: "chips", dir: direction(story.title) }, ...chips),
    element(
      "div",
      { className: "examples", dir: direction(story.title) },
      ...story.examples.slice(0, examples).map((post) => example(post, now)),
    ),
  );
}

function currentCards(outline, message) {
  const now = seconds(message.window_start);
  const stories = message.stories.filter((story) => story.state !== "ended").sort((a, b) => b.score - a.score);
  return stories.map((story, place) => {
    const trace = outline.stories[story.id];
    const since = trace.starts[0] < now ? ` · since ${moment(trace.starts[0], now)}` : "";
    return card(story, {
      state: story.state,
      label: story.state,
      facts: counted(story.authors, "voice") + since,
      voices: sparkline(outline, trace, now),
      examples: place === 0 || stories.length === 2 ? 3 : 2,
      now,
    });
  });
}

// Each is shown as it was in its loudest window so far.
async function recentCards(outline, now) {
  const recent = Object.entries(outline.stories)
    .map(([id, trace]) => ({ id, trace, last: lastUpTo(trace.starts, now) }))
    .filter(({ trace, last }) => last >= 0 && trace.starts[last] < now)
    .sort((a, b) => b.trace.starts[b.last] - a.trace.starts[a.last])
    .slice(0, RECENT_STORIES);
  const cards = recent.map(async ({ id, trace, last }) => {
    const peak = greatest(trace.authors.slice(0, last + 1));
    const loudest = await source.window(trace.starts[trace.authors.indexOf(peak)]);
    const story = loudest?.stories.find((listed) => listed.id === id);
    return story && card(story, {
      state: "ended",
      label: moment(trace.starts[0], now),
      facts: `${counted(peak, "voice")} at peak`,
      voices: sparkline(outline, trace, trace.starts[last]),
      examples: 1,
      now,
    });
  });
  return (await Promise.all(cards)).filter(Boolean);
}

function showBiggest(outline, go) {
  const traces = Object.values(outline.stories);
  const sought = byId("find").value.trim().toLowerCase();
  const found = traces
    .filter((trace) => !sought || [trace.title, ...trace.keywords].join("\n").toLowerCase().includes(sought))
    .map((trace) => ({ trace, peak: greatest(trace.authors) }))
    .sort((a, b) => b.peak - a.peak)
    .slice(0, FOUND_STORIES);
  const rows = found.map(({ trace, peak }) => {
    const start = trace.starts[trace.authors.indexOf(peak)];
    const facts = element("small", {}, `${moment(start, outline.starts.at(-1))} · ${counted(peak, "voice")}`);
    const onclick = () => {
      go(start);
      scrollTo(0, 0);
    };
    return element("li", {}, element("button", { className: "row", onclick }, written("span", trace.title), facts));
  });
  byId("found").replaceChildren(...rows);
  byId("none-found").hidden = rows.length > 0;
  byId("biggest").hidden = traces.length === 0;
  byId("find").oninput = () => showBiggest(outline, go);
}
