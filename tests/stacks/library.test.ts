// The other two pairs of source and lab are a drill.
import { testOnLibvirt, testOnOpenStack } from "../support/consumer";

describe("from the tarball", () => testOnOpenStack("tarball"));
describe("from a git URL", () => testOnLibvirt("git"));
