"""Fits Octavia's driver agent, through which the OVN provider reports, to the lab. launch.py loads it."""
import os
import socketserver

import tenacity
from octavia.api.drivers.driver_agent import driver_listener
from octavia_lib.api.drivers import driver_lib
from ovn_octavia_provider.helper import OvnProviderHelper

# The provider seeks the agent's sockets in /run/octavia.
run = os.path.join(os.path.dirname(os.environ["LAB_ETC"]), "run")
driver_lib.DriverLibrary.__init__.__defaults__ = tuple(f"{run}/{name}.sock" for name in ("status", "stats", "get"))

# The agent forks for each question, and each child spends a second on setting SQLAlchemy up. One change of a member's
# health takes five questions or more, so on a busy machine Octavia's status would be minutes behind.
driver_listener.ForkingUDSServer = socketserver.ThreadingUnixStreamServer
# The provider drops a change of health for good if one answer takes longer than this. The default is 5 s.
driver_lib.SOCKET_TIMEOUT = 120
# A report of health can name a listener that was deleted a moment ago, and Octavia refuses such a report. The provider
# would repeat it for ten minutes, while every later change of health and every new floating IP waits in line.
OvnProviderHelper._update_status_to_octavia.retry.stop = tenacity.stop_after_attempt(4)
