// Finds terms as `relate --term` does, whatever their case, accents, signs and Arabic affixes. A report has no server
// to fold a query, so the tests compare this with the pipeline's folding.

// The lookarounds keep a stem of three letters, or of four after a lone ب or ل.
const ARABIC_AFFIXES = [
  /^(?:[وبكف]ال|ولل|ال|لل)(?=.{3})/,
  ...["ها", "ان", "ات", "ون", "ين", "يه", "ه", "ي"].map((suffix) => new RegExp(`(?<=.{3})${suffix}$`)),
  /^(?:و(?=.{3})|[بل](?=.{4}))+/,
];
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function termWords(text) {
  const plain = loosely(text).replace(/['’]s\b/g, "").replaceAll("ة", "ه").replaceAll("ى", "ي").replaceAll("ß", "ss");
  const words = plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [plain.trim()];
  return words.map((word) => ARABIC_AFFIXES.reduce((stem, affix) => stem.replace(affix, ""), word));
}

// Whether a term has every word of the query. A word may be typed in part, and be anywhere in a tag.
function termFinder(query) {
  const sought = termWords(query);
  const verdicts = new Map();
  const judge = (term) => {
    const words = termWords(term);
    const runTogether = /^[#@]/.test(term) || UNSPACED.test(term);
    const withParticle = (word, stem) => /\p{sc=Hangul}/u.test(word) && stem.length > 3 && word.startsWith(stem);
    const has = (word) => words.some((own) => own.startsWith(word) || withParticle(word, own));
    return sought.every((word) => has(word) || (runTogether && words.join("").includes(word)));
  };
  return (term) => verdicts.get(term) ?? verdicts.set(term, judge(term)).get(term);
}
