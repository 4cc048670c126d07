// The front page: the stories that are running, and those just before them.

const CURRENT_STORIES = 22;
const KEPT_FOR_SIZE = 4; // Of those, so that a rush of small stories cannot push a big one off the page.
const EARLIER_STORIES = 6;
const BIGGEST_STORIES = 8;

// A report opens at its biggest story or strongest burst, since a run's last window is rarely its most telling.
function openingPosition() {
  const { starts, scores } = catalogue.outline;
  const [biggest] = foremost(catalogue.stories, 1, (entry) => entry.voices);
  return biggest ? Math.max(0, lastUpTo(starts, biggest.peak)) : scores.lastIndexOf(greatest(scores));
}

// The window that the address asks for. Stories are shown as they stood before the second `until`.
function momentShown({ start, until }) {
  const { starts, window_seconds: size } = catalogue.outline;
  if (start === null && !(IS_REPORT && starts.length)) {
    return { position: starts.length - 1, start: starts.at(-1), until: Infinity, following: !IS_REPORT, isHeld: true };
  }
  const position = start === null ? openingPosition() : lastUpTo(starts, start);
  const isHeld = start === null || start < starts[position] + size;
  return { position: Math.max(0, position), start: starts[position], until: until ?? starts[position] + size, isHeld };
}

function notHeld(start) {
  const { starts } = catalogue.outline;
  const held = starts.length ? ` Its windows run from ${moment(starts[0])} to ${moment(catalogue.lastEnd)}.` : "";
  return [
    heading("Not held"),
    note(`The ${IS_REPORT ? "report" : "board"} does not hold the window of ${moment(start)}.${held}`),
    note(element("a", { href: address({ q: "", from: start, to: start + catalogue.outline.window_seconds }) }, "Look for stories of that time")),
  ];
}

function quietText(following) {
  if (catalogue.reviewed) return "No approved story is running.";
  if (Number.isFinite(catalogue.newest)) return following ? "No story is running." : "No story was running in this window.";
  return IS_REPORT ? "The run had no posts." : "Waiting for the first story.";
}

// Of the stories that are new or growing, the loudest in the last window leads. Those that nobody is posting about come
// last. The rest keep their order.
function inPageOrder(stories) {
  const isOver = (story) => ["Quiet", "Ended"].includes(trend(story));
  const ordered = stories.toSorted((a, b) => isOver(a) - isOver(b));
  const loudness = (story) => (["New", "Growing"].includes(trend(story)) ? (story.curve.at(-1)?.[1] ?? story.voices) : 0);
  const [lead] = foremost(ordered, 1, loudness);
  return lead ? [lead, ...ordered.filter((story) => story !== lead)] : [];
}

async function frontPage({ lang }, { start, until, following }) {
  const told = storiesIn(lang).filter((entry) => entry.news[0] < until);
  const isRunning = (entry) => entry.ended === null || (!following && entry.ended >= start);
  const running = told.filter(isRunning);
  const lastNews = (entry) => entry.news[lastUpTo(entry.news, until - 1)];
  const big = foremost(running, KEPT_FOR_SIZE, (entry) => entry.voices);
  const latest = foremost(running.filter((entry) => !big.includes(entry)), CURRENT_STORIES - KEPT_FOR_SIZE, lastNews);
  const [current, earlier] = await Promise.all([
    loadStories([...big, ...latest].sort((a, b) => lastNews(b) - lastNews(a) || a.serial - b.serial)),
    loadStories(foremost(told.filter((entry) => !isRunning(entry)), EARLIER_STORIES, (entry) => entry.ended)),
  ]);
  const now = until === Infinity ? catalogue.newest : start;
  const all = address({ q: "", from: start ?? null, to: until === Infinity ? null : until - 1 });
  return [
    heading("Stories"),
    running.length === 0 && element("p", { id: "quiet", key: "quiet", className: "note" }, quietText(following)),
    ...inPageOrder(current.map((story) => asOf(story, until))).map((story, place) => card(story, { now, posts: place ? 1 : 3, lead: place === 0 })),
    running.length > CURRENT_STORIES && note(element("a", { href: all }, `All ${amount(running.length)} running stories`)),
    earlier.length > 0 && heading("Earlier"),
    ...earlier.map((story) => card(asOf(story, until), { now, posts: 1, news: atPeak(story) })),
  ];
}

async function biggestStories({ lang }) {
  const held = storiesIn(lang);
  const stories = await loadStories(foremost(held, BIGGEST_STORIES, (entry) => entry.voices));
  const row = (story) => element(
    "li",
    { key: story.id },
    storyLink(story, atPeak(story)),
    element("small", {}, `${moment(story.began, catalogue.newest)} · ${voicesOf(asOf(story, Infinity))}`),
  );
  return held.length === 0 ? [] : [
    heading("Biggest stories"),
    element("ol", {}, ...stories.map(row)),
    note(element("a", { href: address({ q: "" }) }, `All ${counted(held.length, "story", "stories")}`)),
  ];
}
