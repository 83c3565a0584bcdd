// What the package's own calls to OpenStack share. Dynamic providers use this too, so it loads no Pulumi package.

export const REQUEST_MS = 30_000;

/** The status of an Octavia object whose provider has not yet reported an update as done. */
export const PENDING_UPDATE = "PENDING_UPDATE";

/** A catalogue lists Octavia with or without its version. `path` starts at the root, as in `/v2.0/lbaas`. */
export const inOctavia = (url: string, path: string) => url.replace(/(\/v2(\.0)?)?\/?$/, path);
