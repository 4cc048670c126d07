// Where the page gets its data: from the file that it is in, or from its server.

function fileSource() {
  const read = (node) => JSON.parse(node.textContent);
  const outline = read(byId("outline"));
  const blocks = document.querySelectorAll("script[data-first]");
  const firsts = Array.from(blocks, (block) => Number(block.dataset.first));
  return {
    outline: async () => outline,
    relations: async () => [],
    async window(start) {
      const position = lastUpTo(outline.starts, start);
      const block = lastUpTo(firsts, position);
      return read(blocks[block])[position - firsts[block]];
    },
  };
}

function serverSource() {
  const MOST_CACHED = 200;
  const cache = new Map();

  async function get(path) {
    const response = await fetch(`api/${path}`);
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`${path}: ${response.status}`);
    return response.json();
  }

  function follow(on) {
    const events = new EventSource("api/events");
    events.addEventListener("window", on.window);
    events.addEventListener("relations", on.relations);
    events.onopen = () => {
      cache.clear();
      on.connection(true);
    };
    events.onerror = () => {
      // A browser gives up for good after a proxy's error page; a wall must not.
      events.close();
      on.connection(false);
      setTimeout(follow, 2000, on);
    };
  }

  return {
    follow,
    outline: () => get("outline"),
    relations: () => get("relations"),
    async window(start) {
      const message = cache.get(start) ?? (await get(`windows/${start}`));
      cache.set(start, message);
      if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value);
      return message;
    },
  };
}

const source = IS_REPORT ? fileSource() : serverSource();
