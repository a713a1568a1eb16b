// Figures, as people read them.

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
  const isWhole = value >= 99.95 || (unit === 0 && Number.isInteger(value));
  return `${value.toFixed(isWhole ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const timeUnits = ["ns", "µs", "ms", "s"];
const durationText = (nanoseconds) => scaled(nanoseconds, 1000, timeUnits);
const bytesText = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const countText = (count) => count.toLocaleString("en-US");
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

function rateText(amount, nanoseconds, unit) {
  if (amount === 0 || nanoseconds === 0) return "";
  return scaled((amount / nanoseconds) * 1e9, 1000, ["", "k", "M", "G", "T", "P"]) + unit;
}

/** Only a whole is "100%", and only nothing is "0%". */
function percentText(part, whole) {
  if (part <= 0) return "0%";
  if (part >= whole) return "100%";
  const percent = (100 * part) / whole;
  return percent < 0.5 ? "<1%" : percent >= 99.5 ? ">99%" : `${percent.toFixed(0)}%`;
}

/** A moment, in the unit that suits `latest`, with the digits that tell moments `step` apart. */
function momentText(time, step, latest = time) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(latest, 1)) / 3));
  const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(time / 1000 ** unit).toFixed(digits)} ${timeUnits[unit]}`;
}
