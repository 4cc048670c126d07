// The window's ranking, overall or for one language.

function showKeywords(message) {
  const menu = byId("language");
  const languages = message.languages ?? {};
  const chosen = menu.value;
  const codes = [...new Set([...Object.keys(languages), chosen])].filter(Boolean).sort();
  menu.replaceChildren(new Option("All languages", ""), ...codes.map((code) => new Option(code, code)));
  Object.assign(menu, { value: chosen, hidden: codes.length === 0, onchange: () => showKeywords(message) });

  const bursts = chosen ? (languages[chosen]?.bursts ?? []) : message.bursts;
  const lengths = toPeak(bursts.map((burst) => burst.score));
  const rows = bursts.map((burst, place) => {
    const meter = element("div", { className: "meter", title: `Score ${burst.score}` });
    meter.style.width = `${100 * lengths[place]}%`;
    const counts = element("small", {}, `${amount(burst.count)} · expected ${amount(burst.expected)}`);
    return element("li", {}, element("div", { className: "row" }, termButton(burst.keyword), counts), meter);
  });
  byId("keywords").replaceChildren(...rows);
  byId("no-keywords").hidden = rows.length > 0;
}
