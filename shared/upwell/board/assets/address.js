// The address holds everything that the viewer has chosen, so that links and the Back button work:
//   #START             the window that begins at START, in Unix seconds; &until=SECOND adds the stories told since
//   #story=ID          one story
//   #keyword=TERM      one keyword
//   #q=WORDS           a search, with &from= and &to= in Unix seconds
// Any of them can have &lang=. With none of them, the page follows the newest stories.

function chosen() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const number = (text) => (/^-?\d{1,12}$/.test(text ?? "") ? Number(text) : null);
  const following = history.state?.following;
  return {
    start: following ? null : number([...parts.keys()][0]),
    until: following ? null : number(parts.get("until")),
    story: parts.get("story"),
    keyword: parts.get("keyword"),
    q: parts.get("q"),
    from: number(parts.get("from")),
    to: number(parts.get("to")),
    lang: parts.get("lang") || null,
  };
}

function address({ start = null, ...choices }) {
  const named = Object.entries({ lang: chosen().lang, ...choices }).filter(([, value]) => value !== null);
  return `#${[start, String(new URLSearchParams(named))].filter((part) => part !== null && part !== "").join("&")}`;
}

// Typing and dragging `replace` the last step, so that Back undoes them whole.
function go(choices, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address(choices));
  redraw();
}

// While the page follows the stream, its address names what it shows, so that a copy of it opens the same later.
function nameInAddress(choices) {
  if (location.hash !== address(choices)) history.replaceState({ following: true }, "", address(choices));
}
