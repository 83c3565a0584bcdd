"""Checks a port as OVN does, by a SYN without TCP options. Prints "open" if a SYN-ACK comes back.

Usage: bare-syn.py <own address> <address> <port>
"""
import socket
import struct
import sys

own, address, port = sys.argv[1], sys.argv[2], int(sys.argv[3])
OWN_PORT, SYN, SYN_ACK = 20000, 0x02, 0x12


def segment(checksum):
    return struct.pack("!HHIIBBHHH", OWN_PORT, port, 1, 0, 5 << 4, SYN, 65160, checksum, 0)


pseudo_header = socket.inet_aton(own) + socket.inet_aton(address) + struct.pack("!HH", socket.IPPROTO_TCP, 20)
total = sum(struct.unpack("!16H", pseudo_header + segment(0)))

raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
raw.bind((own, 0))
raw.sendto(segment(-total % 0xFFFF), (address, 0))

# An ordinary connection follows. Its SYN-ACK can't overtake the answer to the first SYN, so nothing is timed.
socket.create_connection((address, port), source_address=(own, 0)).close()
while True:
    _, to_port, _, _, _, flags = struct.unpack("!HHIIBB", raw.recv(1500)[20:34])
    if flags == SYN_ACK:
        print("open" if to_port == OWN_PORT else "silent")
        break
