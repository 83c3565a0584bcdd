// The other two pairs of source and lab are a drill, for the sake of CI's time.
import { testLibrary } from "../support/library";

testLibrary({ onLibvirt: "a git URL", onOpenStack: "the tarball" });
