// How to tell that a text holds a secret, whichever setting it stands in.

/** A script's `$TOKEN`, a template's `{{ token }}` and a manual's `<token>` are no secrets. */
const LITERAL = String.raw`[^\s"'$<{%(&@]`;

const SIGNS: [what: string, pattern: RegExp][] = [
  ["a private key", /-----BEGIN [A-Z\d ]*PRIVATE KEY/],
  ["a URL with a password", new RegExp(String.raw`://[^\s/:@]{0,256}:${LITERAL}[^\s/@]{0,4096}@`)],
  [
    "a URL with a token",
    new RegExp(
      String.raw`://\S{1,2048}?[?&][\w.-]{0,40}(token|sig|signature|secret|passw(or)?d|pwd?|credential|key|auth)=${LITERAL}`,
      "i",
    ),
  ],
  // As the user's name, or as the whole query.
  ["a URL with a token", /^\s*https?:\/\/([^\s/@]+@|[^\s?]+\?[\w-]{20,}\s*$)/i],
  // cloud-init's and HAProxy's. A hash starts with `$`.
  ["a password", new RegExp(String.raw`^[ \t-]*(password|plain_text_passwd): +["']?${LITERAL}`, "m")],
  ["a password", new RegExp(String.raw`\b(insecure-password +|stats +auth +[^\s:]+:)["']?${LITERAL}`)],
];

/** What kind of secret the text holds, such as "a private key". */
export function secretIn(text: string): string | undefined {
  return SIGNS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** In a value that was mistyped or misplaced, each of these ends where a secret may begin. */
const BEFORE_A_SECRET = [
  /^(\S*?\/\/)?(?=[^\s@]*:[^\s@]*@|(?<=\/\/)[^\s/@]+@)/,
  /\?(?=\S)/,
  /(passw(or)?d|secret|token|code)["']?[:= ](?=.*\S)/is,
  /hmac-[\w-]+:/i,
];

/** The start of the text that a message may show, with "…" for the rest. */
export function withoutSecrets(text: string, longest: number): string {
  const head = text.slice(0, 4096);
  const ends = BEFORE_A_SECRET.map((pattern) => pattern.exec(head)).map((found) =>
    found ? found.index + found[0].length : longest,
  );
  const end = Math.min(longest, ...ends);
  return end < text.length ? `${text.slice(0, end)}…` : text;
}
