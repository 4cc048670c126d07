// Says whether posts are still arriving.

// A silence is unusual once this many posts should have come in it. Chance does that less than once in a thousand.
const MISSED_POSTS = 7;
// The usual rate is taken over at least this many windows and posts before the silence.
const RATE_WINDOWS = 12;
const RATE_POSTS = 50;
const GRACE_SECONDS = 60;

const feed = { connected: false };

// The end of the last window with posts, if the windows since then are unusually empty. Otherwise null.
function silentSince() {
  const { starts, posts, window_seconds: size } = catalogue.outline;
  const last = posts.findLastIndex((count) => count > 0);
  if (last < 0) return starts[0] ?? null;
  let [first, total] = [last, posts[last]];
  while (first > 0 && (last - first + 1 < RATE_WINDOWS || total < RATE_POSTS)) total += posts[--first];
  const missed = (total / (last - first + 1)) * (posts.length - 1 - last);
  return missed >= MISSED_POSTS && catalogue.newest === catalogue.lastEnd ? starts[last] + size : null;
}

// The status in words, and "live", "trouble" or neither.
function feedStatus() {
  if (IS_REPORT) {
    if (catalogue.incomplete) return ["Incomplete report", "trouble"];
    return [`Report · ${counted(catalogue.stories.length, "story", "stories")}`, ""];
  }
  if (!feed.connected) return ["Reconnecting", "trouble"];
  if (!Number.isFinite(catalogue.newest)) return ["Waiting", ""];
  const [now, since] = [Date.now() / 1000, silentSince()];
  if (since !== null) return [`No posts since ${moment(since, now)}`, "trouble"];
  if (catalogue.newest > now + 3600) return ["Replay", ""];
  // Until the first window closes, its size is not known.
  const overdue = now > catalogue.newest + (catalogue.outline.window_seconds || 300) + GRACE_SECONDS;
  return overdue ? [`No data since ${moment(catalogue.newest, now)}`, "trouble"] : ["Live", "live"];
}

function showStatus() {
  const [text, kind] = feedStatus();
  patch(byId("status"), [new Text(text)]);
  byId("status").className = `badge ${kind}`;
}
