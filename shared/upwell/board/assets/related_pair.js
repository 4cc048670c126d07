// One pair of related terms: its figures, both timelines and its example posts.

const CALENDAR = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "short", year: "numeric" });
const dayOfPair = (pair, day) => CALENDAR.format(Date.parse(pair.first_day) + day * 86_400_000);
const howMany = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

function svgNode(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// The lines are shares of each day's posts, since those are what was compared. Each day tells its counts on hover.
function pairChart(pair) {
  const days = pair.totals.length;
  const sides = [["first", pair.a, pair.timeline_a], ["second", pair.b, pair.timeline_b]].map(([name, term, counts]) => {
    const shares = counts.map((count, day) => (count === null ? null : count / (pair.totals[day] || 1)));
    const top = shares.indexOf(Math.max(...shares));
    const point = (day) => `${day + 0.5} ${1 - shares[day] / shares[top]}`;
    // A missing day breaks the line, and the empty step makes a lone day show as a dot.
    const steps = shares.map((share, day) => (share === null ? "" : `${(shares[day - 1] ?? null) === null ? "M" : "L"}${point(day)}h0`));
    const peak = `${counts[top].toLocaleString("en-GB")} (${(100 * shares[top]).toPrecision(2)}%) on ${dayOfPair(pair, top)}`;
    return { name, term, counts, point, peak, path: steps.join("") };
  });
  const column = (total, day) => {
    const values = total === null ? "no data" : `${sides.map(({ term, counts }) => `${term} ${counts[day]}`).join(", ")}, of ${howMany(total, "post")}`;
    const title = svgNode("title", {}, `${dayOfPair(pair, day)}: ${values}`);
    return svgNode("rect", { x: day, width: 1, height: 1, class: total === null ? "missing" : "" }, title);
  };
  const matched = (pair.peaks ?? []).map(([a, b]) => `M${sides[0].point(a)}L${sides[1].point(b)}`).join("");
  return element(
    "figure",
    {},
    svgNode(
      "svg",
      { viewBox: `0 0 ${days} 1`, preserveAspectRatio: "none", role: "img", "aria-label": "Each term's share of each day's posts" },
      ...pair.totals.map(column),
      svgNode("path", { class: "matched", d: matched }),
      ...sides.map(({ name, path }) => svgNode("path", { class: name, d: path })),
    ),
    element("div", { className: "ticks" }, ...[0, (days - 1) >> 1, days - 1].map((day) => element("span", {}, dayOfPair(pair, day)))),
    element("figcaption", {}, ...sides.map(({ name, term, peak }) => element("small", { className: name }, written("bdi", term), ` peaks at ${peak}`))),
  );
}

function kindInWords({ kind, form, evidence, decision }) {
  const named = kind ? `${kind}${form ? ` (${form})` : ""}` : evidence ? "timing only" : "";
  return [named, decision && "accepted"].filter(Boolean).join(" · ");
}

function examplePost({ text, url, created_at }) {
  const when = link(url, `Post of ${CALENDAR.format(Date.parse(created_at))}`);
  return (text || url) && element("blockquote", {}, text && written("p", text), element("small", {}, when));
}

// `termNode` makes the element for a term.
function pairItem(pair, termNode) {
  const { evidence } = pair;
  const name = (term, className) => element("span", { className }, termNode(term));
  const lead = pair.lag_days ? [written("bdi", pair.a), ` leads by ${howMany(pair.lag_days, "day")}`] : ["Same day"];
  const shared = evidence && `Together in ${howMany(evidence.shared, "sampled post")} (${evidence.expected.toFixed(1)} by chance), ` +
    `side by side in ${evidence.adjacent} · contexts ${evidence.contexts.toFixed(2)}`;
  return element(
    "li",
    { className: "pair" },
    element("p", {}, name(pair.a, "first"), " + ", name(pair.b, "second"), " ", element("small", { className: "kind" }, kindInWords(pair))),
    pairChart(pair),
    note(...lead, ` · similarity ${pair.similarity.toFixed(2)} · chance ${pair.chance.toFixed(3)}`),
    shared && note(shared),
    ...(pair.examples ?? []).map(examplePost),
  );
}
