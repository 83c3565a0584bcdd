// The pairs of source and lab that package.live.test.ts leaves out, with real guests.
import { testLibrary } from "../support/library";

testLibrary({ onLibvirt: "the tarball", onOpenStack: "a git URL", withTwoClusters: true, withGuests: true });
