// Draws what the address asks for, and draws it again when the data changes.

// What the last drawing showed.
const drawn = { page: null, keyword: null, revisedAt: 0, relations: null };

function showHeader(message, { following }) {
  byId("looking-back").hidden = IS_REPORT || following;
  byId("synthetic").hidden = !(catalogue.synthetic || message?.synthetic);
  byId("incomplete").hidden = !catalogue.incomplete;
  if (!message) return patch(byId("window"), [IS_REPORT && new Text("Times are UTC")]);
  const [start, end] = [seconds(message.window_start), seconds(message.window_end)];
  const clock = start % 60 || end % 60 ? toSecond : toMinute;
  const when = isDaily() ? dateOf(start) : `${clock(start)}–${clock(end)}`;
  const details = [zoneOf(start), !isDaily() && dateOf(start), counted(message.posts, "post")].filter(Boolean).join(" · ");
  patch(byId("window"), [element("strong", { id: "clock" }, when), new Text(` ${details}`)]);
}

function pageFor(choice, shown) {
  if (choice.story !== null) return [`story ${choice.story}`, storyPage(choice)];
  if (choice.keyword !== null) return [`keyword ${choice.keyword}`, keywordPage(choice)];
  if (choice.q !== null) return ["search", foundStories(choice)];
  return ["front", shown.isHeld ? frontPage(choice, shown) : notHeld(choice.start)];
}

async function draw() {
  const [choice, asked] = [chosen(), location.hash];
  const shown = momentShown(choice);
  const [page, content] = pageFor(choice, shown);
  // A report has no present, so only its front page is of a window.
  const hasWindow = shown.isHeld && shown.start !== undefined && (page === "front" || !IS_REPORT);
  const [nodes, biggest, message] = await Promise.all([content, biggestStories(choice), hasWindow ? source.window(shown.start) : null]);
  if (asked !== location.hash) return;

  // What the viewer is using outlasts new data, but not a withdrawal or a step to somewhere else.
  const sparing = drawn.revisedAt === catalogue.revised_at && drawn.page === page && drawn.choice === JSON.stringify(choice);
  patch(byId("view"), nodes, sparing);
  patch(byId("biggest"), biggest, sparing);
  patch(byId("ranking"), ranking(message, choice.lang), sparing);
  // The paper's score ranks keywords and makes no stories.
  const keywordsOnly = page === "front" && hasWindow && entries.size === 0 && message?.bursts.length > 0;
  document.querySelector("main").classList.toggle("keywords-only", keywordsOnly);
  byId("home").href = address({});
  byId("when").hidden = page !== "front" || catalogue.outline.starts.length === 0;
  if (!byId("when").hidden) showTimeline(shown.position, shown.following);
  showHeader(message, shown);
  showLanguages(message, choice.lang);
  showSearchFields(choice);
  showStatus();

  if (page === "front" && shown.following && hasWindow) {
    nameInAddress({ start: shown.start, until: catalogue.newest > catalogue.lastEnd ? catalogue.newest + 1 : null });
  }
  if (choice.keyword !== drawn.keyword) showRelatedTo(choice.keyword ?? "");
  if (drawn.page !== null && drawn.page !== page && page !== "search") {
    byId("view").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  Object.assign(drawn, { page, choice: JSON.stringify(choice), keyword: choice.keyword, revisedAt: catalogue.revised_at });
}

// Runs `task` soon, and again if asked meanwhile or if it failed: a replay sends thousands of windows a second.
function coalesced(task, pause) {
  let [running, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const failed = await task().then(() => false, (error) => (console.warn(String(error)), true));
      wanted ||= failed && feed.connected;
      if (failed || pause) await new Promise((resume) => setTimeout(resume, failed ? 2000 : pause));
    }
    running = false;
  };
}

const redraw = coalesced(async () => catalogue.openings && draw(), 0);
const refreshRelations = coalesced(loadRelations, 2000);
let connections = 0;
const refresh = coalesced(async () => {
  const connection = connections;
  await updateCatalogue(catalogue.connection !== connection);
  catalogue.connection = connection;
  if (catalogue.relations !== drawn.relations) refreshRelations();
  drawn.relations = catalogue.relations;
  redraw();
}, 500);

for (const event of ["popstate", "hashchange", "resize"]) addEventListener(event, redraw);
byId("language").onchange = () => go({ ...chosen(), lang: byId("language").value || null });
watchSearchFields();
watchSlider();
if (IS_REPORT) {
  refresh().then(prepareSearch);
} else {
  // Time alone can make the feed overdue, and the stories with it.
  setInterval(() => feedStatus()[0] !== byId("status").textContent && redraw(), 2000);
  source.follow({
    change: refresh,
    connection(connected) {
      feed.connected = connected;
      connections += connected;
      if (!connected) showStatus();
      if (!connected) redraw();
    },
  });
}
