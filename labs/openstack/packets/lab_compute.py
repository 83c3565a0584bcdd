"""The lab's hypervisors, which Nova knows as `lab.Namespaces` and `lab.Qemu`. launch.py loads it."""
import base64
import os
import subprocess
import sys
import time
from pathlib import Path

from lxml import etree
from nova.virt import fake

sys.modules["nova.virt.lab"] = sys.modules[__name__]
METADATA_SERVICE = "169.254.169.254"
LAB = Path(os.environ["LAB_ETC"]).parent


def run(*command):
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def namespace(instance):
    return f"{os.environ['LAB_NETNS']}-{instance.uuid[:8]}-{instance.hostname}"


def exists(instance):
    return os.path.exists(f"/run/netns/{namespace(instance)}")


def plug(instance, vif):
    ip, tap = ("ip", "-n", namespace(instance)), vif["devname"]
    taken = run(*ip, "-brief", "link")
    nic = next(f"eth{number}" for number in range(100) if f"eth{number}@" not in taken)
    mtu = vif["network"].get_meta("mtu")
    run("ip", "link", "add", tap, "mtu", mtu, "up", "type", "veth",
        "peer", nic, "address", vif["address"], "mtu", mtu, "netns", namespace(instance))
    # The userspace datapath would pass on checksums that the sender left unfinished.
    run("ip", "netns", "exec", namespace(instance), "ethtool", "-K", nic, "tx", "off")
    run(*ip, "link", "set", nic, "up")
    for subnet in vif["network"]["subnets"]:
        for address in subnet["ips"]:
            run(*ip, "address", "add", f"{address['address']}/{subnet['cidr'].split('/')[1]}", "dev", nic,
                *["nodad"] * (subnet["version"] == 6))
        if nic == "eth0" and subnet["gateway"] and subnet["gateway"]["address"]:
            run(*ip, "route", "replace", "default", "via", subnet["gateway"]["address"])
            run(*ip, "route", "replace", METADATA_SERVICE, "dev", nic)  # A real guest has it from DHCP.
    run("ovs-vsctl", "add-port", "br-int", tap, "--", "set", "interface", tap, f"external_ids:iface-id={vif['id']}")


def unplug(vif):
    run("ovs-vsctl", "--if-exists", "del-port", vif["devname"])
    subprocess.run(["ip", "link", "delete", vif["devname"]], stderr=subprocess.DEVNULL, check=False)


def boot(instance, program, *arguments):
    """The program stays in nova-compute's process group, and so ends with the lab."""
    isolated = ["ip", "netns", "exec", namespace(instance), "unshare", "--pid", "--mount", "--uts", "--kill-child"]
    with open(LAB / "log" / f"{instance.hostname}.log", "a") as log:
        command = [*isolated, Path(__file__).with_name(program), *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)


def boot_amphora(instance, files):
    root = LAB / "data" / instance.hostname
    for path, content in files:
        target = root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    return boot(instance, "amphora", root)


def boot_guest(instance):
    user_data = base64.b64decode(instance.user_data or "")
    if not user_data.startswith(b"#cloud-config"):
        return None
    file = LAB / "data" / f"{instance.uuid}.user-data"
    file.write_bytes(user_data)
    return boot(instance, "guest", instance.hostname, file)


class Namespaces(fake.FakeDriver):
    """Nova's fake hypervisor, but each server is a network namespace on its ports, with `amphora` or `guest` in it."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.processes = {}

    def spawn(self, context, instance, image_meta, injected_files, admin_password, allocations,
              network_info=None, *args, **kwargs):
        super().spawn(context, instance, image_meta, injected_files, admin_password, allocations,
                      network_info, *args, **kwargs)
        if exists(instance):  # It has come from another host.
            return
        run("ip", "netns", "add", namespace(instance))
        run("ip", "-n", namespace(instance), "link", "set", "lo", "up")
        for vif in network_info or []:
            plug(instance, vif)
        is_amphora = "/etc/octavia/amphora-agent.conf" in dict(injected_files or [])
        self.processes[instance.uuid] = boot_amphora(instance, injected_files) if is_amphora else boot_guest(instance)

    def end(self, instance, timeout=0):
        """A guest gets `timeout` seconds to shut down."""
        if process := self.processes.pop(instance.uuid, None):
            process.stdin.close()
            deadline = time.monotonic() + timeout
            while process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.2)
            process.kill()
            process.wait()

    def destroy(self, context, instance, network_info, *args, **kwargs):
        super().destroy(context, instance, network_info, *args, **kwargs)
        self.end(instance)
        if instance.host in (self._host, None) and exists(instance):
            for vif in network_info or []:
                unplug(vif)
            run("ip", "netns", "delete", namespace(instance))

    def attach_interface(self, context, instance, image_meta, vif):
        plug(instance, vif)

    def detach_interface(self, context, instance, vif):
        unplug(vif)

    def power_off(self, instance, timeout=0, retry_interval=0):
        self.end(instance, timeout)
        super().power_off(instance, timeout, retry_interval)
        for vif in instance.get_network_info():
            run("ip", "link", "set", vif["devname"], "down")

    def power_on(self, context, instance, network_info, *args, **kwargs):
        super().power_on(context, instance, network_info, *args, **kwargs)
        for vif in network_info:
            run("ip", "link", "set", vif["devname"], "up")
        self.processes[instance.uuid] = boot_guest(instance)


def Qemu(virtapi):
    """Nova's libvirt driver, whose guests finish their own checksums and segments, and whose volumes are files."""
    from nova.virt.libvirt import config, driver
    from nova.virt.libvirt.volume.volume import LibvirtVolumeDriver

    format_dom, get_config = config.LibvirtConfigGuestInterface.format_dom, LibvirtVolumeDriver.get_config

    def without_offloads(self):
        interface = format_dom(self)
        offloads = dict.fromkeys(["csum", "gso", "tso4", "tso6", "ecn", "ufo"], "off")
        etree.SubElement(interface.find("driver"), "host", offloads)
        return interface

    def as_file(self, *args):
        disk = get_config(self, *args)
        disk.source_type, disk.driver_format = "file", "qcow2"
        return disk

    config.LibvirtConfigGuestInterface.format_dom = without_offloads
    LibvirtVolumeDriver.get_config = as_file
    # Nova would look for this machine's iSCSI and NVMe adapters.
    driver.LibvirtDriver.get_volume_connector = lambda self, instance: {"host": instance.host, "initiator": "lab"}
    return driver.LibvirtDriver(virtapi)
