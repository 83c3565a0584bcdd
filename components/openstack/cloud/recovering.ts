import * as pulumi from "@pulumi/pulumi";
import { RECOVERING } from "../../runtime/recovering";

/** Whether this is the preview that `recover` runs, which changes nothing and has to get past what is broken. */
export const isRecovering = () => Boolean(process.env[RECOVERING]) && pulumi.runtime.isDryRun();
