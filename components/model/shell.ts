/** One word for a POSIX shell, whatever the text holds. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Like `shellWord`, but without quotes where none are needed, for commands that people read. */
export function quoteIfNeeded(text: string): string {
  return /^[\w./:=-]+$/.test(text) ? text : shellWord(text);
}
