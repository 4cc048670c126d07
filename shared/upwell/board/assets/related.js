// Terms that rise and fall together, with their timelines overlaid.

const SHOWN_PAIRS = { best: 4, ofTerm: 10 };
let relations = [];

byId("related").append(
  element("h2", {}, "Related terms"),
  element("input", { id: "term", type: "search", dir: "auto", placeholder: "Look up a term", ariaLabel: "Look up a term" }),
  element("datalist", { id: "terms" }),
  element("p", { id: "related-note", className: "note" }),
  element("ol", { id: "pairs" }),
);
byId("term").setAttribute("list", "terms");

function pairsOf(term) {
  const sought = term.trim().toLowerCase();
  return relations.filter(({ a, b }) => a.toLowerCase() === sought || b.toLowerCase() === sought);
}

function pairRow(relation, term) {
  const sides = [[relation.a, relation.timeline_a], [relation.b, relation.timeline_b]];
  const swapped = relation.b.toLowerCase() === term.toLowerCase();
  const [first, second] = swapped ? sides.reverse() : sides;
  // Shares of the day, since those are what was compared.
  const shares = ([, counts]) => toPeak(counts.map((count, day) => (count === null ? null : count / (relation.totals[day] || 1))));
  const name = ([text], className) => element("span", { className }, keywordLink(text));
  const lead = relation.lag_days ? [written("bdi", relation.a), ` leads by ${counted(relation.lag_days, "day")}`] : ["Same day"];
  return element(
    "li",
    {},
    element(
      "div",
      { className: "row" },
      element("span", {}, name(first, "first"), " + ", name(second, "second")),
      element("small", { title: "Similarity" }, relation.similarity.toFixed(2)),
    ),
    chart("Each term's share of each day's posts", { first: line(shares(first)), second: line(shares(second)) }),
    element("small", {}, ...lead, ` · chance ${relation.chance}`),
  );
}

function showPairs() {
  const term = byId("term").value.trim();
  const pairs = term ? pairsOf(term).slice(0, SHOWN_PAIRS.ofTerm) : relations.slice(0, SHOWN_PAIRS.best);
  byId("pairs").replaceChildren(...pairs.map((relation) => pairRow(relation, term)));
  byId("related-note").textContent = pairs.length
    ? `Share of each day's posts, ${pairs[0].first_day} to ${pairs[0].day}`
    : "No term is related to that one.";
}

function showRelatedTo(term) {
  byId("term").value = term;
  showPairs();
}

async function loadRelations() {
  relations = await source.relations();
  const terms = new Set(relations.flatMap(({ a, b }) => [a, b]));
  byId("terms").replaceChildren(...Array.from(terms, (term) => element("option", { value: term })));
  byId("related").hidden = relations.length === 0;
  byId("term").oninput = showPairs;
  showPairs();
}
