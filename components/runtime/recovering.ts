/** The environment variable that marks the preview which `recover` runs. That preview has to get past what is broken. */
export const RECOVERING = "KUBE_FOUNDATION_RECOVERING";
