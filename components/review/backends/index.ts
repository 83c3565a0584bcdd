import type { BackendName } from "../../model/backends";
import type { BackendReview } from "./backend-review";
import { libvirt } from "./libvirt";
import { openstack } from "./openstack";

const byName: Record<BackendName, BackendReview> = { openstack, libvirt };

export const backendReviews = Object.values(byName);
