// The inventory, read back by Ansible.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { renderKubespray } from "../../components/handoff";
import { bastion, described } from "../support/hand-offs";
import { succeed } from "../support/stack";

const cwd = mkdtempSync(join(tmpdir(), "kube-foundation-ansible-"));
afterAll(() => rmSync(cwd, { recursive: true }));

function ansible(nodes, route, program, ...args) {
  writeFileSync(join(cwd, "inventory.yaml"), renderKubespray(...described(nodes, { route, cni: "cilium" })));
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    LC_ALL: "C.UTF-8",
    ANSIBLE_INVENTORY_UNPARSED_FAILED: "true",
  };
  return succeed([program, "--inventory", "inventory.yaml", ...args], { cwd, env });
}

test("Ansible finds Kubespray's groups in their order, and each host's variables", async () => {
  const nodes = ["control-10", "control-2", "control-1", "workers-1"];
  mkdirSync(join(cwd, "group_vars"));
  writeFileSync(join(cwd, "group_vars/all.yml"), "kube_network_plugin: calico\n");
  const inventory = JSON.parse(await ansible(nodes, { via: bastion }, "ansible-inventory", "--list"));
  const hosts = ["k-control-1", "k-control-2", "k-control-10"];
  expect(inventory).toMatchObject({
    kube_control_plane: { hosts },
    etcd: { hosts },
    kube_node: { hosts: ["k-workers-1"] },
    bastion: { hosts: [bastion.name] },
  });
  expect(inventory._meta.hostvars["k-control-2"]).toMatchObject({
    ip: "10.0.0.12",
    kube_network_plugin: "cilium",
    etcd_member_name: "k-control-2",
    loadbalancer_apiserver: { address: "203.0.113.10", port: 6443 },
  });
});

test("braces in a proxy command stay text", async () => {
  const proxyCommand = "ssh -i /keys/{{key}} -W %h:%p host";
  const show = ["all", "--module-name", "debug", "--args", "var=ansible_ssh_common_args"];
  expect(await ansible(["control-1"], { proxyCommand }, "ansible", ...show)).toContain(proxyCommand);
});
