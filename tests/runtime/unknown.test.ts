import { runtime } from "@pulumi/pulumi";
import { hasUnknowns } from "../../components/runtime/unknown";

test("the marker of an unknown value is the SDK's own, at any depth", () => {
  expect(hasUnknowns(runtime.unknownValue)).toBe(true);
  expect(hasUnknowns({ hosts: [{ address: runtime.unknownValue }] })).toBe(true);
  expect(hasUnknowns({ hosts: [{ address: "192.0.2.1" }] })).toBe(false);
  expect(hasUnknowns(undefined)).toBe(false);
});
