// Numbers, dates and the API's names, as people read them.

export const TYPES = {
  fact: "Fact",
  preference_or_decision: "Preference",
  project_state: "Project",
  event: "Event",
  experience: "Experience",
  message: "Message",
};

const DAY_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const RELATIVE_FORMAT = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const UNITS = { day: 86_400, hour: 3_600, minute: 60 };
const REDACTED = {
  phone: "a phone number",
  email: "an email address",
  pesel: "an identity number",
  blocklist: "a blocked term",
  card: "a card number",
  iban: "a bank account number",
  api_key: "a secret key",
};

export const number = (value) => value.toLocaleString();
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const memories = (value) => count(value, "memory", "memories");
export const spaced = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shortened = (text, most) => {
  const letters = [...text.slice(0, 2 * most + 2)];
  return letters.length > most
    ? `${letters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : text;
};

/** Days are UTC days, as in the server's filters and in what an agent is told. */
export const day = (seconds) => DAY_FORMAT.format(seconds * 1000);
export const startOfDay = (iso) => Date.parse(`${iso.slice(0, 10)}T00:00:00Z`) / 1000;
export const endOfDay = (iso) => startOfDay(iso) + UNITS.day - 1;

/** When it was said, in the speaker's own time zone, or else when it began to hold. */
export const dayOf = (memory) => day(startOfDay(memory.date ?? "") || memory.valid_from);
export const speakerOf = (memory) => memory.speaker ?? capitalised(memory.role ?? "user");

export function relative(seconds) {
  const ahead = seconds - Date.now() / 1000;
  const unit = Object.keys(UNITS).find((name) => Math.abs(ahead) >= UNITS[name]);
  return unit ? RELATIVE_FORMAT.format(Math.round(ahead / UNITS[unit]), unit) : "just now";
}

export function redactionNote(redactions) {
  const kinds = Object.keys(redactions).map((kind) => REDACTED[kind] ?? spaced(kind));
  return kinds.length ? `Hidden for privacy: ${kinds.join(", ")}.` : "";
}
