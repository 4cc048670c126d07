// One story from beginning to end.

function storyCurves(story) {
  const size = catalogue.outline.window_seconds;
  const points = growth(story);
  const unit = isDaily() ? DAY : 1;
  const from = unit * Math.floor(Math.min(story.began, story.curve[0]?.[0] ?? Infinity) / unit);
  const to = unit * Math.ceil(Math.max(points.at(-1)[0], story.curve.length ? story.curve.at(-1)[0] + size : -Infinity) / unit);
  const peakOf = (values) => greatest(values.map(([, value]) => value));
  return [
    story.curve.length > 0 &&
      figure("Voices in each window", { from, to, peak: peakOf(story.curve) }, (scale) => ({ voices: scale.bars(story.curve, size) })),
    figure("Voices so far, at each message", { from, to, peak: peakOf(points) }, (scale) => ({
      growth: scale.line(points),
      marks: scale.dots(points.slice(1)),
    })),
  ];
}

const STEP_NAMES = { new: "Told", update: "Update", ended: "Ended" };

function step(message, now, shownAbove) {
  const when = `${STEP_NAMES[message.state]} ${moment(seconds(message.at), now, toSecond)} · ${counted(message.authors, "voice")}`;
  const posts = message.examples.filter((post) => !shownAbove.includes(post));
  return element(
    "li",
    { key: message.id },
    element("small", {}, when),
    isNews(message) && written("p", headlineOf(message), { className: "step", ...languageOf(message) }),
    posts.length > 0 && examples(posts, now),
  );
}

async function storyPage({ story: id }) {
  const entry = entries.get(id);
  if (entry?.withdrawn) return [heading("Withdrawn"), note("This story has been withdrawn.")];
  const [held] = await loadStories(entry ? [entry] : []);
  if (!held) return [heading("Not held"), note(`The ${IS_REPORT ? "report" : "board"} does not hold this story.`)];

  const story = asOf(held, Infinity);
  const peak = atPeak(story);
  const [first] = story.messages.flatMap((message) => message.examples).sort((a, b) => seconds(a.created_at) - seconds(b.created_at));
  const central = peak.examples.filter((post) => post !== first);
  const part = (title, ...content) => element("section", { key: title }, element("h3", {}, title), ...content);
  return [
    element(
      "article",
      { key: `whole ${id}`, className: `whole ${toneOf(story)}` },
      element("div", { className: "facts" }, ...facts(story)),
      written("h2", headlineOf(peak), languageOf(peak)),
      element("div", { key: "curves", className: "curves" }, ...storyCurves(story)),
      first && part("First post", examples([first], story.began)),
      central.length > 0 && part("Most central posts", examples(central, story.began)),
      part("Keywords", chips([peak, ...story.messages].flatMap((message) => message.keywords), direction(headlineOf(peak)))),
      part("Updates", element("ol", { className: "steps" }, ...story.messages.map((message) => step(message, story.began, [first, ...central])))),
      note("Story id: ", element("code", {}, id)),
    ),
  ];
}
