import fc from "fast-check";
import {
  firstLedger,
  firstOwnKeys,
  nextLedger,
  rotate,
  withdrawnSince,
} from "../../components/machines/keys/ledger";
import { readFirstBootKeys } from "../../components/machines/keys/first-boot-keys";
import { create, dynamic, itemsOf, reviewOf, state, update } from "../support/digest";

const line = (body) => `ssh-ed25519 ${body} comment`;
const someKeys = fc.subarray(["A", "B", "C", "D"]);

test("a machine ends with exactly the wanted keys, whichever earlier runs reached it or were recorded as done", () => {
  const run = fc.record({ keys: someKeys, end: fc.constantFrom("not reached", "reached", "done") });
  fc.assert(
    fc.property(someKeys, fc.array(run), someKeys, (atBoot, runs, last) => {
      let [ledger, onMachine, done] = [firstLedger(atBoot.map(line)), atBoot, 0];
      for (const { keys, end } of [...runs, { keys: last, end: "done" }]) {
        ledger = nextLedger(ledger, keys.map(line));
        if (ledger.revision === done || end === "not reached") continue;
        const gone = withdrawnSince(ledger.withdrawn, done);
        onMachine = [...new Set([...onMachine.filter((key) => !gone.includes(key)), ...keys])].sort();
        if (end === "done") done = ledger.revision;
      }
      expect(onMachine).toEqual(last);
    }),
  );
});

test("another comment or order is no change of keys", () => {
  const ledger = firstLedger([line("A"), line("B")]);
  expect(nextLedger(ledger, ["ssh-ed25519 B", "ssh-ed25519 A laptop"])).toBe(ledger);
});

test("the stack keeps its earlier keys for as long as a rotation has not arrived", () => {
  const pair = (body) => ({ privateKey: body, publicKey: line(body) });
  const second = rotate(firstOwnKeys(1, pair("A")), 2, pair("B"), true);
  expect(rotate(second, 3, pair("C"), false).pairs).toEqual(["C", "B", "A"].map(pair));
  expect(rotate(second, 3, pair("C"), true).pairs).toEqual(["C", "B"].map(pair));
});

test.each(["", "{", '{"ignition": {}}', "users: [default]"])("the user data %j tells of no keys", (text) => {
  expect(readFirstBootKeys(text)).toBeUndefined();
});

describe("the summary", () => {
  const keyring = state(dynamic("Keyring"), "login", {
    sshKeys: ["ssh-ed25519 QQ== alice"],
    revision: 0,
    rotations: 0,
  });

  test("names the keys that come and go, by fingerprint", () => {
    const { level, text } = reviewOf([
      update(keyring, { sshKeys: ["ssh-ed25519 Qg== **bob**"], revision: 1 }),
    ]);
    expect(level).toBe("safe");
    expect(itemsOf(text, "Who can newly")).toEqual([
      "The key `SHA256:335w5QIVRPSDS77mSp43if68S+gUcN9inK1t2wMyClw` (`**bob**`) can log in to the machines, and become root.",
    ]);
    expect(itemsOf(text, "Who no longer")).toEqual([
      expect.stringMatching(/\(`alice`\) can no longer log in/),
    ]);
  });

  test("says that a secret list has changed", () => {
    const { text } = reviewOf([update(keyring, { sshKeys: "[secret]", revision: 1 })]);
    expect(itemsOf(text, "Who can newly")).toEqual([expect.stringContaining("The list is secret")]);
  });

  test("calls a rotation disruptive, and a new stack's key not", () => {
    expect(reviewOf([update(keyring, { rotations: 1 })]).level).toBe("disruptive");
    expect(reviewOf([create(keyring)]).level).toBe("safe");
  });
});
