// Chooses the window and draws it. The address holds the choice (#START); without one the page follows the newest.

const view = { outline: null, message: null, connected: false, drawing: 0 };

const chosenStart = () => (/^#-?\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : null);

function go(start) {
  const following = !IS_REPORT && start === view.outline.starts.at(-1);
  history.replaceState(null, "", following ? location.pathname : `#${start}`);
  redraw();
}

// A report opens on its strongest burst, since a run's last window is rarely its most telling.
function positionShown({ starts, scores }) {
  if (chosenStart() !== null) return Math.max(0, lastUpTo(starts, chosenStart()));
  return IS_REPORT ? scores.lastIndexOf(greatest(scores)) : starts.length - 1;
}

function status() {
  if (IS_REPORT) return [`Report · ${counted(view.outline.starts.length, "window")}`, ""];
  if (!view.connected) return ["Reconnecting", "trouble"];
  if (!view.message) return ["Waiting", ""];
  if (chosenStart() !== null) return ["Looking back", ""];
  const [start, end] = [seconds(view.message.window_start), seconds(view.message.window_end)];
  const age = Date.now() / 1000 - end;
  if (age < -3600) return ["Replay", ""];
  return age > 2 * (end - start) + 60 ? ["Not current", "trouble"] : ["Live", "live"];
}

function showStatus() {
  const [text, kind] = status();
  Object.assign(byId("status"), { textContent: text, className: `badge ${kind}` });
}

function showHeader(message) {
  const [start, end] = [seconds(message.window_start), seconds(message.window_end)];
  const clock = start % 60 || end % 60 ? toSecond : toMinute;
  byId("clock").textContent = `${clock(start)}–${clock(end)}`;
  byId("volume").textContent = `${zoneOf(start)} · ${dateOf(start)} · ${counted(message.posts, "post")}`;
  byId("synthetic").hidden = !message.synthetic;
}

async function draw() {
  const { outline } = view;
  const drawing = ++view.drawing;
  const empty = !outline?.starts.length;
  document.querySelector("nav").hidden = byId("ranking").hidden = empty;
  if (empty) {
    byId("quiet").textContent = IS_REPORT ? "The run had no posts." : "Waiting for the first window to close.";
    return showStatus();
  }
  const position = positionShown(outline);
  const start = outline.starts[position];
  showTimeline(outline, position, go);
  const [message, recent] = await Promise.all([source.window(start), recentCards(outline, start)]);
  if (drawing !== view.drawing || !message) return;

  view.message = message;
  const current = currentCards(outline, message);
  byId("stories").replaceChildren(...current);
  byId("recent-stories").replaceChildren(...recent);
  byId("recent").hidden = recent.length === 0;
  byId("quiet").textContent = current.length ? "" : "No story is breaking in this window.";
  // The paper's score ranks keywords and makes no stories.
  const keywordsOnly = Object.keys(outline.stories).length === 0 && greatest(outline.scores) > 0;
  document.querySelector("main").classList.toggle("keywords-only", keywordsOnly);
  showHeader(message);
  showKeywords(message);
  showBiggest(outline, go);
  showStatus();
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
      const failed = await task().then(() => false, (error) => (console.warn(error), true));
      wanted ||= failed && view.connected;
      await new Promise((resume) => setTimeout(resume, failed ? 2000 : pause));
    }
    running = false;
  };
}

const redraw = coalesced(draw, 0);
const refreshRelations = coalesced(loadRelations, 2000);
const refresh = coalesced(async () => {
  view.outline = await source.outline();
  await draw();
}, 500);

addEventListener("hashchange", redraw);
addEventListener("resize", redraw);
if (IS_REPORT) {
  refresh();
  refreshRelations();
} else {
  setInterval(showStatus, 5000);
  source.follow({
    window: refresh,
    relations: refreshRelations,
    connection(connected) {
      view.connected = connected;
      if (connected) refresh();
      showStatus();
    },
  });
}
