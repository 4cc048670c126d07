// The report of `relate`. A click on a term looks it up.

const { pairs, listed } = JSON.parse(byId("data").textContent);
const panel = relatedTerms(byId("related"), 100, (term) => written("button", term, { onclick: () => lookUp(term) }));

function lookUp(term) {
  panel.search(term);
  byId("term").focus();
}

panel.show(pairs);
if (listed > pairs.length) byId("cut").textContent = `These are the best of ${howMany(listed, "pair")}. The CSV has them all.`;
