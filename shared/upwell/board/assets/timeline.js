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

function showTimeline(position, following) {
  const { starts, posts, scores, window_seconds: size } = catalogue.outline;
  const last = starts.length - 1;
  const columns = Math.max(20, Math.floor(byId("chart").clientWidth / 5));
  const { openings } = catalogue;
  const toldBefore = (time) => lastUpTo(openings, time - 1);
  const told = peaks(starts.map((start) => toldBefore(start + size) - toldBefore(start)), columns);
  byId("chart").replaceChildren(
    chart("Posts, bursts and new stories in each window", {
      posts: bars(toPeak(peaks(posts, columns)), 1),
      surge: bars(toPeak(peaks(scores, columns).map(Math.sqrt)), Math.min(0.6, starts.length / 100)),
      cursor: `M${(position + 0.5) / starts.length} 0V1`,
      told: told.map((count, column) => (count ? dot((column + 0.5) / told.length, 1) : "")).join(""),
    }),
  );
  const ticks = new Set([0, 0.25, 0.5, 0.75, 1].map((share) => starts[Math.min(last, Math.floor(share * starts.length))]));
  const label = starts[last] - starts[0] > 7 * DAY ? dateOf : (tick) => moment(tick, starts[last]);
  patch(byId("ticks"), Array.from(ticks, (tick) => element("span", {}, label(tick))));

  const slider = Object.assign(byId("slider"), { max: last, value: position });
  slider.ariaValueText = moment(starts[position], undefined, size % 60 ? toSecond : toMinute);

  const windowAt = (time) => (time === undefined ? undefined : starts[lastUpTo(starts, time)]);
  const targets = {
    "earlier-story": windowAt(openings[toldBefore(starts[position])]),
    earlier: starts[position - 1],
    later: starts[position + 1],
    "later-story": position < last ? windowAt(openings[toldBefore(starts[position] + size) + 1]) : undefined,
    latest: IS_REPORT ? (position < last ? starts[last] : undefined) : following ? undefined : null,
  };
  // A disabled button would lose the keyboard's focus.
  for (const [id, start] of Object.entries(targets)) {
    Object.assign(byId(id), { ariaDisabled: start === undefined, onclick: () => start === undefined || go({ start }) });
  }
}

function watchSlider() {
  const slider = byId("slider");
  let dragging = false;
  slider.oninput = () => {
    go({ start: catalogue.outline.starts[slider.valueAsNumber] }, dragging);
    dragging = true;
  };
  slider.onchange = () => (dragging = false);
}
