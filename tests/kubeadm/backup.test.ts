import { runAsRoot } from "../../components/kubeadm/access/shell";
import { fetchSnapshot } from "../../components/kubeadm/backups/fetch";

jest.mock("../../components/kubeadm/access/shell");

test.each([
  [3, 3],
  [0, Number.MAX_SAFE_INTEGER],
])("with `keep: %i`, backup has the control plane keep its newest %i snapshots", async (keep, kept) => {
  runAsRoot.mockReset().mockResolvedValue({ ok: false, reason: "it is off" });
  const cluster = { clusterId: "1", version: "1.34.3", controlPlanes: [{ name: "one" }], backups: { keep } };
  await expect(fetchSnapshot(cluster, "unused")).rejects.toThrow("one: it is off");
  expect(runAsRoot.mock.calls[0][1].join()).toContain(`head -n -${kept} | xargs -r rm`);
});
