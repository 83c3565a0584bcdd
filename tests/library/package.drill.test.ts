// What tests/library/package.live.test.ts leaves.
import { testLibrary } from "../support/library";

testLibrary({ onLibvirt: "the tarball", onOpenStack: "a git URL", withTwoClusters: true });
