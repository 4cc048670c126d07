// Terms that rise and fall together, in groups, with a search. The board and the report of `relate` both show this.

const PAIRS_AT_ONCE = 6;
const TERMS_IN_SUMMARY = 8;
const HOW_TO_READ = {
  Similarity: "How much two timelines have in common once a shift of a day is allowed: 1 for the same peaks, 0 for none.",
  Chance: "How often timelines with their days shuffled match about as well. From 0.01 up, the match is loose or rests on one peak.",
  Contexts: "From 0 to 1, how alike the other words in the two terms' posts are.",
  Kind: "Two names for the same concept, a collocation (terms written side by side), or terms from the same event. " +
    "Timing only means that their posts show no link: they may be separate events of one day.",
  Charts: "Each line is a term's share of each day's posts, scaled to its own peak. A count is of voices: people, without copies. " +
    "Point at a day for its counts. Shaded days have no data.",
};

// A list that shows `step` items at a time, and says how many are left.
function growingList(items, step, noun, draw) {
  const list = element("ol", {});
  const more = element("button", { className: "more" });
  more.onclick = () => {
    list.append(...items.slice(list.childElementCount, list.childElementCount + step).map(draw));
    more.hidden = list.childElementCount === items.length;
    more.textContent = `Show more (${howMany(items.length - list.childElementCount, noun)} left)`;
  };
  more.onclick();
  return [list, more];
}

// Best first, and the pairs that are in no group last.
function groupsOf(pairs) {
  const groups = new Map();
  for (const pair of pairs) {
    const number = pair.group ?? Infinity;
    (groups.get(number) ?? groups.set(number, []).get(number)).push(pair);
  }
  return [...groups].sort(([one], [other]) => one - other).map(([, members]) => members);
}

function groupItem(pairs, open, termNode) {
  const { group, subject } = pairs[0];
  const terms = [...new Set(pairs.flatMap(({ a, b }) => [a, b]))].filter((term) => term !== subject);
  const named = terms.slice(0, TERMS_IN_SUMMARY).flatMap((term) => [", ", written("bdi", term)]).slice(1);
  const summary = element(
    "summary",
    {},
    group ? element("strong", {}, `${group}. `, written("bdi", subject)) : element("strong", {}, "In no group"),
    element("small", {}, ` ${howMany(pairs.length, "pair")}`),
    element("span", { className: "note members" }, ...named, terms.length > TERMS_IN_SUMMARY && ", …"),
  );
  const details = element("details", { open }, summary);
  details.ontoggle = () => {
    if (!details.open || details.childElementCount > 1) return;
    details.append(...growingList(pairs, PAIRS_AT_ONCE, "pair", (pair) => pairItem(pair, termNode)));
  };
  details.ontoggle();
  return element("li", { className: "group" }, details);
}

// Fills `section`. The result's `show` takes the pairs, and its `search` a query.
function relatedTerms(section, groupsAtOnce, termNode) {
  const field = element("input", { id: "term", type: "search", dir: "auto", placeholder: "Look up a term", ariaLabel: "Look up a term" });
  const status = element("p", { id: "related-note", className: "note", role: "status" });
  const results = element("div", { id: "pairs" });
  const explained = Object.entries(HOW_TO_READ).map(([word, meaning]) => note(element("b", {}, `${word}. `), meaning));
  const help = element("details", { className: "how" }, element("summary", { className: "note" }, "How to read this"), ...explained);
  section.replaceChildren(element("h2", {}, "Related terms"), field, status, help, results);
  let all = [];

  field.oninput = () => {
    const query = field.value.trim();
    const matches = termFinder(query);
    const pairs = query ? all.filter(({ a, b }) => matches(a) || matches(b)) : all;
    const groups = groupsOf(pairs);
    const isOpen = (place) => place === 0 && (query !== "" || groups.length === 1);
    results.replaceChildren(...growingList(groups, groupsAtOnce, "group", (group) => groupItem(group, isOpen(groups.indexOf(group)), termNode)));
    const grouped = groups.filter(([best]) => best.group).length;
    status.textContent = pairs.length
      ? `${howMany(grouped, "group")}, ${howMany(pairs.length, "pair")}, ${dayOfPair(all[0], 0)} to ${dayOfPair(all[0], all[0].totals.length - 1)}`
      : query ? "No term is related to that one." : "No related terms.";
  };
  return {
    show(pairs) {
      all = pairs;
      field.oninput();
    },
    search(query) {
      field.value = query;
      field.oninput();
    },
  };
}
