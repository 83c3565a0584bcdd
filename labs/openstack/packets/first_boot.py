"""first_boot.py USER_DATA: the part of cloud-init that `guest` needs: accounts, host key, files and commands."""
import base64
import gzip
import json
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

DECODERS = {None: str.encode, "gz+b64": lambda text: gzip.decompress(base64.b64decode(text))}


def write(path, content, permissions="0644", encoding=None):
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(DECODERS[encoding](content))
    file.chmod(int(permissions, 8))


config = yaml.safe_load(Path(sys.argv[1]).read_text())
write("/etc/ssh/ssh_host_ed25519_key", config["ssh_keys"]["ed25519_private"], "0600")
for user in config["users"]:
    if user == "default":  # The image's own account, and here is no image.
        continue
    name = user["name"]
    subprocess.run(["useradd", "--no-log-init", "--password", "*", "--shell", user["shell"], name], check=True)
    write(f"/home/{name}/.ssh/authorized_keys", "\n".join(user.get("ssh_authorized_keys", [])))
    write(f"/etc/sudoers.d/{name}", f"{name} {user['sudo']}\n", "0440")
for file in config.get("write_files", []):
    write(**file)

commands = [each if isinstance(each, str) else shlex.join(each) for each in config.get("runcmd", [])]
failed = subprocess.run(["sh", "-c", "\n".join(commands)], check=False).returncode
write("/run/cloud-init/result.json", json.dumps({"v1": {"errors": ["runcmd failed"] if failed else []}}, indent=1))
