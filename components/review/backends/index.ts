import type { BackendName } from "../../model/backends";
import type { BackendReview } from "./backend-review";
import { libvirt } from "./libvirt";
import { openstack } from "./openstack";
import { stackit } from "./stackit";

const byName: Record<BackendName, BackendReview> = { openstack, libvirt, stackit };

export const backendReviews = Object.values(byName);
