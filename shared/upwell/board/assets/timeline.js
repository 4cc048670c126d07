// All windows side by side, and the controls that move among them.

// The greatest value in each of at most `columns` equal runs, so that no burst is averaged away.
function peaks(values, columns) {
  const count = Math.min(columns, values.length);
  const result = new Array(count).fill(0);
  values.forEach((value, position) => {
    const column = Math.floor((position * count) / values.length);
    result[column] = Math.max(result[column], value);
  });
  return result;
}

function showTimeline(outline, position, go) {
  const { starts } = outline;
  const last = starts.length - 1;
  const columns = Math.max(20, Math.floor(byId("chart").clientWidth / 5));
  byId("chart").replaceChildren(
    chart("Posts and bursts in each window", {
      posts: bars(toPeak(peaks(outline.posts, columns)), 1),
      surge: bars(toPeak(peaks(outline.scores, columns).map(Math.sqrt)), Math.min(0.6, starts.length / 100)),
      cursor: `M${(position + 0.5) / starts.length} 0V1`,
    }),
  );
  const ticks = new Set([0, 0.25, 0.5, 0.75, 1].map((share) => starts[Math.round(share * last)]));
  const label = starts[last] - starts[0] > 30 * 86400 ? dateOf : (tick) => moment(tick, starts[last]);
  byId("ticks").replaceChildren(...Array.from(ticks, (tick) => element("span", {}, label(tick))));

  const slider = Object.assign(byId("slider"), { max: last, value: position });
  slider.ariaValueText = `${dateOf(starts[position])} ${clockOf(starts[position])}`;
  slider.oninput = () => go(starts[slider.valueAsNumber]);

  const openings = Object.values(outline.stories).map((trace) => trace.starts[0]).sort((a, b) => a - b);
  const targets = {
    "earlier-story": openings[lastUpTo(openings, starts[position] - 1)],
    earlier: starts[position - 1],
    later: starts[position + 1],
    "later-story": openings[lastUpTo(openings, starts[position]) + 1],
    latest: position < last ? starts[last] : undefined,
  };
  for (const [id, start] of Object.entries(targets)) {
    Object.assign(byId(id), { disabled: start === undefined, onclick: () => go(start) });
  }
}
