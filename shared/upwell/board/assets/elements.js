// Builds the page from nodes. Strings only ever become text.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const note = (...children) => element("p", { className: "note" }, ...children);

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

// By most letters, not by the first: Arabic posts often open with "RT" or a Latin name. Tags count only in a post
// that has nothing else, since they are often Latin in any language.
function direction(text) {
  const lettersOf = (words) => words.replace(/https?:\S+|@\S+|\bRT\b/g, "").match(/\p{L}/gu);
  const letters = lettersOf(text.replace(/[#$]\S+/g, "")) ?? lettersOf(text) ?? [];
  return letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length * 2 > letters.length ? "rtl" : "ltr";
}

// What an author wrote. `dir` also keeps its direction marks from reordering the text around it.
function written(tag, text, properties = {}) {
  const node = element(tag, { dir: direction(text), ...properties }, text);
  node.classList.add("written");
  return node;
}

function link(url, text) {
  if (!/^https?:\/\//i.test(url ?? "")) return element("bdi", { dir: "ltr" }, text);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer", dir: "ltr" }, text);
}

// Without case, accents or drawn-out letters. It stands in for the pipeline's folding where there is no server to ask.
const loosely = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]/g, "").replace(/(\p{L})\1\1+/gu, "$1");
