// tests/machines/edit-sequences.drill.test.ts has the same on OpenStack.
import { worldOnLibvirt } from "../support/lab-worlds";
import { testLosses } from "../support/no-loss";

testLosses(() => worldOnLibvirt("kept"));
