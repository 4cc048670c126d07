// Where the page gets its data: from the file that it is in, or from its server.

async function readBlock(node) {
  if (node.type === "application/json") return JSON.parse(node.textContent);
  const bytes = Uint8Array.fromBase64?.(node.textContent) ?? Uint8Array.from(atob(node.textContent), (byte) => byte.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

async function fileSource() {
  const overview = await readBlock(byId("overview"));
  const places = new Map(overview.entries.map(([id], place) => [id, place]));
  const blocks = { windows: document.querySelectorAll("script.windows"), stories: document.querySelectorAll("script.stories") };
  const item = async (kind, place) => (await readBlock(blocks[kind][Math.floor(place / overview.block)]))[place % overview.block];
  let search;
  return {
    overview: async () => overview,
    relations: async () => [],
    window: (start) => item("windows", lastUpTo(overview.outline.starts, start)),
    stories: (ids) => Promise.all(ids.map((id) => item("stories", places.get(id)))),
    async search(query) {
      search ??= readBlock(byId("index")).then(reportSearch);
      return (await search)(query).map((place) => overview.entries[place][0]);
    },
    async keyword(term) {
      const [sought, counts] = [loosely(term), []];
      for (const block of blocks.windows) {
        for (const { window_start: start, bursts } of await readBlock(block)) {
          const burst = bursts.find(({ keyword }) => loosely(keyword) === sought);
          if (burst) counts.push([seconds(start), burst.count, burst.expected]);
        }
      }
      return { counts, listed_only: true };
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
    stories: (ids) => ask("stories", ids.map((id) => ["id", id])),
    search: (q) => ask("search", { q }),
    keyword: (term) => ask("keyword", { term }),
  };
}

const source = IS_REPORT ? await fileSource() : serverSource();
