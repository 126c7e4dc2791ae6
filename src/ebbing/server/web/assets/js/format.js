// Numbers, times and names in words.

const UNITS = [
  ["year", 31_557_600],
  ["month", 2_629_800],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const number = (value) => value.toLocaleString();
const plural = (noun) => `${noun.replace(/ry$/, "rie")}s`;
export const counted = (count, noun) => `${number(count)} ${count === 1 ? noun : plural(noun)}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const spaced = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const fileName = (path) => path.split(/[\\/]/).pop();

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? relative.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now";
}

export function moment(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** A time's day, or a date such as "2026-03-01", which would otherwise be read as UTC. */
export function day(time, dateStyle = "medium") {
  const date = new Date(time.length === 10 ? `${time}T12:00` : time);
  return date.toLocaleDateString([], { dateStyle });
}

export function bytes(count) {
  if (count < 1e6) return `${Math.ceil(count / 1e3)} kB`;
  return count < 1e9 ? `${(count / 1e6).toFixed(1)} MB` : `${(count / 1e9).toFixed(1)} GB`;
}

export function clipped(text, most) {
  const letters = [...text.slice(0, 4 * most).replace(/\s+/g, " ")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("").trimEnd()}…` : letters.join("");
}

/** What heads a record's text. A fact's text begins with its key, and a document's byline has its name. */
export function caption({ kind, name, title, source }) {
  const isKnown = kind === "fact" || (kind === "document" && title === fileName(source ?? ""));
  return isKnown ? "" : [name, title].filter(Boolean).join(": ");
}

/** Who said it. */
export function author(record) {
  const own = speaker(record);
  return record.author ? (own === "You" ? record.author : `${own}, from ${record.author}`) : own;
}

function speaker(record) {
  if (record.kind === "document") return fileName(record.source ?? "A document");
  if (record.trust === "derived") return "Learned in sleep";
  if (record.speaker) return record.speaker;
  if (record.role === "assistant" || record.trust === "agent") return record.agent ?? "Assistant";
  return "You";
}
