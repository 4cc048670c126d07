// A story as it stood at some moment, and its card.

const SPARKLINE_WINDOWS = 12;
const SHORT_POST = 280; // Characters shown until a long post is expanded.
const LONG_POST = 340; // Cutting a shorter one would hide little more than its link.
const CHARACTER_BREAKER = new Intl.Segmenter("en");
const expandedPosts = new Set();

const isNews = (message) => message.state === "new" || message.state === "update";
const headlineOf = (message) => message.headline || message.title || "Text withdrawn";
// An empty `lang` says that the language is unknown, and so not the page's English.
const languageOf = (text) => ({ lang: text.lang ?? "" });

// What was known of a story before the second `until`.
function asOf(story, until) {
  const size = catalogue.outline.window_seconds;
  const messages = story.messages.filter((message) => seconds(message.at) < until);
  const curve = story.starts.map((start, place) => [start, story.authors[place]]).filter(([start]) => start + size <= until);
  const ended = story.ended !== null && story.ended < until ? story.ended : null;
  // Messages count all voices but come seldom, and a window counts only its own. Either is a least number.
  const voices = Math.max(greatest(messages.map((message) => message.authors)), greatest(curve.map(([, count]) => count)));
  const news = messages.filter(isNews);
  const isExact = messages.at(-1)?.state === "ended";
  return { ...story, messages, news: news.length ? news : story.messages.slice(0, 1), curve, ended, voices, isExact, until };
}

// One word for where the story is going. Of the present, it can be said only while posts are arriving.
function trend({ news, curve, ended, until }) {
  if (ended !== null) return "Ended";
  if (until === Infinity && IS_REPORT) return "Still open";
  if (until === Infinity && feedStatus()[1] === "trouble") return "Last seen";
  const newestStart = Math.min(until, catalogue.lastEnd) - catalogue.outline.window_seconds;
  if (seconds(news[0].at) >= newestStart) return "New";
  const voicesFrom = (start) => curve.findLast(([time]) => time === start)?.[1] ?? 0;
  const [now, before] = [voicesFrom(newestStart), voicesFrom(newestStart - catalogue.outline.window_seconds)];
  // Counts differ by about their square root through chance alone.
  const chance = Math.sqrt(now + before);
  if (seconds(news.at(-1).at) >= newestStart || now - before > chance) return "Growing";
  if (now + before === 0) return "Quiet";
  return before - now > chance || now === 0 ? "Fading" : "Steady";
}

// Voices so far at each message, from none at the story's first post.
const growth = (story) => [[story.began, 0], ...story.messages.map((message) => [seconds(message.at), message.authors])];

function sparkline(story) {
  const size = catalogue.outline.window_seconds;
  if (story.curve.length < 2) return null;
  const to = story.ended === null ? Math.min(story.until, catalogue.lastEnd) : story.curve.at(-1)[0] + size;
  const from = Math.min(story.curve[0][0], to - SPARKLINE_WINDOWS * size);
  const voices = story.curve.map(([, count]) => count);
  const label = `Voices in the last windows: ${voices.slice(-SPARKLINE_WINDOWS).join(", ")}`;
  return chart(label, { voices: timeScale(from, to, greatest(voices)).bars(story.curve, size) });
}

const voicesOf = (story) => (story.isExact ? counted(story.voices, "voice") : `${amount(story.voices)}+ voices`).replace(" ", "\u00a0");

function facts(story, now) {
  return [
    element("span", { className: "badge" }, trend(story)),
    element("small", {}, `Began ${moment(story.began, now)}\u00a0· ${voicesOf(story)}`),
  ];
}

const toneOf = (story) => trend(story).toLowerCase().replace(" ", "-");

function example(post, now) {
  const key = `${post.id} ${post.created_at} ${post.author}`;
  const characters = post.text.length > LONG_POST ? Array.from(CHARACTER_BREAKER.segment(post.text), (part) => part.segment) : [];
  const [isLong, isExpanded] = [characters.length > LONG_POST, expandedPosts.has(key)];
  const text = isLong && !isExpanded ? `${characters.slice(0, SHORT_POST).join("")}…` : post.text;
  const onclick = () => {
    if (!expandedPosts.delete(key)) expandedPosts.add(key);
    redraw();
  };
  const more = isLong && element("button", { className: "more", ariaExpanded: isExpanded, onclick }, isExpanded ? "Less" : "More");
  const time = link(post.url, moment(seconds(post.created_at), now));
  const byline = element("small", {}, post.author && written("bdi", post.author), post.author && " · ", time, more);
  const dir = direction(post.text);
  return element("blockquote", { key, dir }, written("p", text, { dir, ...languageOf(post) }), byline);
}

const examples = (posts, now) => element("div", { key: "examples", className: "examples" }, ...posts.map((post) => example(post, now)));

function chips(keywords, dir) {
  const folded = keywords.map(loosely);
  const distinct = keywords.filter((_, place) => folded.indexOf(folded[place]) === place);
  return element("div", { key: "chips", className: "chips", dir }, ...distinct.map(keywordLink));
}

// A long story's first message is seldom its best known, so it goes by the strongest news of its loudest window.
function atPeak({ messages, peak }) {
  const news = messages.filter(isNews);
  const byThen = news.filter((message) => seconds(message.at) < peak + catalogue.outline.window_seconds);
  const [strongest] = foremost(byThen.filter((message) => seconds(message.at) >= peak).reverse(), 1, (message) => message.score);
  return strongest ?? byThen.at(-1) ?? news[0] ?? messages[0];
}

const storyLink = (story, message) => written("a", headlineOf(message), { href: address({ story: story.id }), ...languageOf(message) });

// A card shows one message of the story, by default its latest news.
function card(story, { now, posts, lead = false, news = story.news.at(-1) }) {
  const [first, headline] = [story.news[0], storyLink(story, news)];
  const origin = headlineOf(first) === headlineOf(news) ? [] : [" · First told as: ", written("bdi", headlineOf(first), languageOf(first))];
  const update = news !== first && element(
    "p",
    { key: "update", className: "update" },
    element("strong", {}, `Updated ${moment(seconds(news.at), now)}`),
    ...origin,
  );
  // A post that only repeats the headline above it is shown last.
  const others = news.examples.toSorted((a, b) => a.text.includes(news.headline) - b.text.includes(news.headline));
  const shown = new Set(others.slice(0, posts));
  return element(
    "article",
    { key: story.id, className: `${toneOf(story)}${lead ? " lead" : ""}` },
    element("div", { key: "facts", className: "facts" }, ...facts(story, now), sparkline(story)),
    element("h3", { key: news.id, dir: headline.dir }, headline),
    update,
    chips(news.keywords.slice(0, lead ? 10 : 5), headline.dir),
    examples(news.examples.filter((post) => shown.has(post)), now),
  );
}

const heading = (text) => element("h2", { key: text }, text);
