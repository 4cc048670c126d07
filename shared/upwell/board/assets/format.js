// Times, numbers and names. A report reads the same everywhere, in UTC. A live board follows the viewer's clock,
// unless its windows are days, which are UTC days.

const IS_REPORT = byId("overview") !== null;
const DAY = 86400;
const seconds = (iso) => Date.parse(iso) / 1000;
const isDaily = () => catalogue.outline.window_seconds === DAY;
const inUtc = () => IS_REPORT || isDaily();

function timeFormat(options) {
  const [local, utc] = [undefined, "UTC"].map((timeZone) => new Intl.DateTimeFormat("en-GB", { timeZone, ...options }));
  return (unix) => (inUtc() ? utc : local).format(unix * 1000);
}

const toMinute = timeFormat({ timeStyle: "short" });
const toSecond = timeFormat({ timeStyle: "medium" });
const dateOf = timeFormat({ day: "numeric", month: "short", year: "numeric" });
const withZone = timeFormat({ hour: "numeric", timeZoneName: "short" });
const zoneOf = (unix) => withZone(unix).split(" ").pop();

// A time, with its date unless that is the date of `now`. In a daily run, midnight stands for its day.
function moment(unix, now, clock = toMinute) {
  if (isDaily() && unix % DAY === 0) return dateOf(unix);
  const sameDay = now !== undefined && !isDaily() && dateOf(unix) === dateOf(now);
  return sameDay ? clock(unix) : `${dateOf(unix)} ${clock(unix)}`;
}

const LANGUAGE_NAMES = new Intl.DisplayNames("en", { type: "language" });
const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? LANGUAGE_NAMES.of(code) : code);

const amount = (value) => value.toLocaleString("en-GB", { maximumFractionDigits: value < 10 ? 1 : 0 });
const counted = (count, one, many = `${one}s`) => `${amount(count)} ${count === 1 ? one : many}`;
const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

// The position of the last of the ascending `values` that is no greater than `limit`, or -1.
function lastUpTo(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
