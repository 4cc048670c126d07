// The board's panel of related terms.

const relatedPanel = relatedTerms(byId("related"), 6, (term) => keywordLink(term));
const showRelatedTo = relatedPanel.search;

async function loadRelations() {
  const pairs = await source.relations();
  byId("related").hidden = pairs.length === 0;
  relatedPanel.show(pairs);
}
