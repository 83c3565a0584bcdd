import { execFileSync } from "node:child_process";
import { hashPassword } from "../../components/model/password";
import { problems } from "../support/settings";

// Perl's `crypt` calls the C library's, which is also what checks a password at a login and in HAProxy.
const systemCrypt = (password, salt) =>
  execFileSync("perl", ["-e", "print crypt($ARGV[0], $ARGV[1])", "--", password, `$6$${salt}`], {
    encoding: "utf8",
  });

test.each([
  ["one letter", "a"],
  ["spaces and signs", ` $6$ "it's" \\ `],
  ["letters outside ASCII", "Grüße, 世界 🔑"],
  // The algorithm works in blocks of 64 bytes. The settings refuse whole blocks.
  ...[63, 65, 200].map((length) => [`${length} bytes`, "0123456789".repeat(20).slice(0, length)]),
])("a password of %s gets the hash that the system's crypt gives", (_, password) => {
  for (const salt of ["0123456789ab", "Zq3XkT9bLm2Pw7Rd"]) {
    expect(hashPassword(password, salt)).toBe(systemCrypt(password, salt));
  }
});

test.each([64, 128])("a password of %i bytes, whose hash would be wrong, is refused", (length) => {
  const password = "ä".repeat(length / 2);
  expect(hashPassword(password, "salt")).not.toBe(systemCrypt(password, "salt"));
  expect(problems({ machines: { password } })).toEqual([expect.stringContaining("a multiple of 64 bytes")]);
});
