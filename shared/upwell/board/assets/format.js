// A report reads the same everywhere, in UTC. A live board follows the viewer's clock.

const IS_REPORT = byId("outline") !== null;
const timeZone = IS_REPORT ? "UTC" : undefined;
const seconds = (iso) => Date.parse(iso) / 1000;

function timeFormat(options) {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone, ...options });
  return (unix) => format.format(unix * 1000);
}

const toMinute = timeFormat({ timeStyle: "short" });
const toSecond = timeFormat({ timeStyle: "medium" });
const clockOf = (unix) => (unix % 60 ? toSecond(unix) : toMinute(unix));
const dayOf = timeFormat({ day: "numeric", month: "short" });
const dateOf = timeFormat({ day: "numeric", month: "short", year: "numeric" });
const withZone = timeFormat({ hour: "numeric", timeZoneName: "short" });
const zoneOf = (unix) => withZone(unix).split(" ").pop();

// A time, with its day unless that is the day of `now`.
const moment = (unix, now) => (dateOf(unix) === dateOf(now) ? clockOf(unix) : `${dayOf(unix)} ${toMinute(unix)}`);

const amount = (value) => value.toLocaleString("en-GB", { maximumFractionDigits: value < 10 ? 1 : 0 });
const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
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
