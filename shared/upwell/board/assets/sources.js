// Where the page gets its data: from the file that it is in, or from its server.

function fileSource() {
  const read = (node) => JSON.parse(node.textContent);
  const overview = read(byId("overview"));
  const places = new Map(overview.entries.map(([id], place) => [id, place]));
  const blocks = { windows: document.querySelectorAll("script.windows"), stories: document.querySelectorAll("script.stories") };
  const item = (kind, place) => read(blocks[kind][Math.floor(place / overview.block)])[place % overview.block];
  let search;
  return {
    overview: async () => overview,
    relations: async () => [],
    window: async (start) => item("windows", lastUpTo(overview.outline.starts, start)),
    story: async (id) => item("stories", places.get(id)),
    async search(query) {
      search ??= reportSearch(read(byId("index")));
      return search(query).map((place) => overview.entries[place][0]);
    },
    async keyword(term) {
      const sought = loosely(term);
      const countsIn = (message) => message.bursts
        .filter((burst) => loosely(burst.keyword) === sought)
        .map((burst) => [seconds(message.window_start), burst.count, burst.expected]);
      return { counts: [...blocks.windows].flatMap((block) => read(block).flatMap(countsIn)), listed_only: true };
    },
  };
}

function serverSource() {
  // The server sends something every five seconds, so a stream that is silent for this long has stalled.
  const PATIENCE_MS = 15000;

  async function get(path) {
    const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(4 * PATIENCE_MS) });
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`${path}: ${response.status}`);
    return response.json();
  }

  function follow(on) {
    const events = new EventSource("api/changes");
    let version = null;
    // A browser gives up for good after a proxy's error page, and never notices a stall. A wall must recover from both.
    const reconnect = () => {
      clearTimeout(watchdog);
      events.close();
      on.connection(false);
      setTimeout(follow, 2000, on);
    };
    let watchdog = setTimeout(reconnect, PATIENCE_MS);
    events.onerror = reconnect;
    events.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(reconnect, PATIENCE_MS);
      if (version === null) on.connection(true);
      if (version !== data) on.change();
      version = data;
    };
  }

  const ask = (path, question) => get(`${path}?${new URLSearchParams(question)}`);
  return {
    get,
    follow,
    overview: (since) => ask("overview", { since }),
    relations: () => get("relations"),
    window: (start) => get(`windows/${start}`),
    story: (id) => ask("story", { id }),
    search: (q) => ask("search", { q }),
    keyword: (term) => ask("keyword", { term }),
  };
}

const source = IS_REPORT ? fileSource() : serverSource();
