"""Moves the sockets of Octavia's driver agent, which the OVN provider seeks in /run/octavia. launch.py loads it."""
import os

from octavia_lib.api.drivers.driver_lib import DriverLibrary

run = os.path.join(os.path.dirname(os.environ["LAB_ETC"]), "run")
DriverLibrary.__init__.__defaults__ = tuple(f"{run}/{name}.sock" for name in ("status", "stats", "get"))
