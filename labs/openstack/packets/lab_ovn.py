"""Fits Neutron's OVN driver to a cloud whose compute hosts all share one switch. launch.py loads it."""
from neutron.plugins.ml2.drivers.ovn.mech_driver import mech_driver
from neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb import ovn_client

Client, Driver = ovn_client.OVNClient, mech_driver.OVNMechanismDriver
determine_bind_host, setup_bindings = Client.determine_bind_host, Driver._setup_vif_port_bindings


def bind_on_the_only_chassis(self, *args, **kwargs):
    """OVN binds a port only on a chassis that has the name of the port's host."""
    return determine_bind_host(self, *args, **kwargs) and "lab"


def tell_the_datapath(self):
    """Unless told, os-vif sets br-int to the kernel's datapath whenever it plugs a guest."""
    setup_bindings(self)
    self.vif_details["ovs"]["datapath_type"] = "netdev"


Client.determine_bind_host = bind_on_the_only_chassis
Driver._setup_vif_port_bindings = tell_the_datapath
