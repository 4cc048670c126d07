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
