// The two pairs of source and lab that tests/stacks/library.test.ts leaves.
import { testOnLibvirt, testOnOpenStack } from "../support/consumer";

describe("from a git URL", () => testOnOpenStack("git"));
describe("from the tarball", () => testOnLibvirt("tarball"));
