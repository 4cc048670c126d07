// Small charts in a unit box, stretched to their place. Heights run from 0 to 1.

function chart(label, paths) {
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const svg = shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": label });
  svg.append(...Object.entries(paths).map(([name, d]) => shape("path", { class: name, d })));
  return svg;
}

// Firefox stretches a stroke of no length.
const dot = (x, y) => `M${x} ${y}h.0001`;

function toPeak(values) {
  const peak = greatest(values) || 1;
  return values.map((value) => (value === null ? null : value / peak));
}

function bars(heights, fill) {
  const width = 1 / heights.length;
  const bar = (height, slot) => `M${(slot + (1 - fill) / 2) * width} 1v${-height}h${fill * width}V1z`;
  return heights.map((height, slot) => (height ? bar(height, slot) : "")).join("");
}

// A null leaves a gap.
function line(heights) {
  const point = (height, slot) => `${slot / Math.max(1, heights.length - 1)} ${1 - height}`;
  const step = (height, slot) => `${(heights[slot - 1] ?? null) === null ? "M" : "L"}${point(height, slot)}h0`;
  return heights.map((height, slot) => (height === null ? "" : step(height, slot))).join("");
}

// Places [time, value] points in the unit box, with times from `from` to `to` and values from 0 to `peak`.
function timeScale(from, to, peak) {
  const [x, y] = [(time) => (time - from) / Math.max(1, to - from), (value) => 1 - value / (peak || 1)];
  return {
    bars: (points, width) => points.map(([time, value]) => `M${x(time)} 1V${y(value)}H${x(time + 0.85 * width)}V1z`).join(""),
    levels: (points, width) => points.map(([time, value]) => `M${x(time)} ${y(value)}H${x(time + width)}`).join(""),
    line: (points) => points.map(([time, value], place) => `${place ? "L" : "M"}${x(time)} ${y(value)}`).join(""),
    dots: (points) => points.map(([time, value]) => dot(x(time), y(value))).join(""),
  };
}

// A chart with a caption, its greatest value and a time axis. `draw` makes its paths from a `timeScale`.
function figure(caption, { from, to, peak }, draw) {
  const ticks = (isDaily() ? [from, to - DAY] : [from, (from + to) / 2, to])
    .map((time, place) => element("span", {}, moment(time, place ? from : undefined, to - from < 600 ? toSecond : toMinute)));
  return element(
    "figure",
    { key: caption },
    element("figcaption", { className: "row" }, element("span", {}, caption), element("small", {}, `up to ${amount(peak)}`)),
    chart(`${caption}, up to ${amount(peak)}`, draw(timeScale(from, to, peak))),
    element("div", { className: "ticks" }, ...ticks),
  );
}
