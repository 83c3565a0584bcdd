"""Reads a JSON list of user data, and prints the cloud-config that cloud-init's own code makes of each."""

import json
import logging
import sys

from cloudinit import handlers, helpers, user_data
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

logging.disable()
paths = helpers.Paths({})


def merged(text):
    handler = CloudConfigPartHandler(paths)

    def take(_data, filename, payload, headers):
        if headers["Content-Type"] == "text/cloud-config":
            handler.handle_part(None, "text/cloud-config", filename, payload, None, headers)

    handlers.walk(user_data.UserDataProcessor(paths).process(text.encode()), take, None)
    return handler.cloud_buf or None


def plain(value):
    """JSON has no dates, infinities or large integers, so a value that is no text goes with the name of its type."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, (str, bool)) else {type(value).__name__: repr(value)}


json.dump([plain(merged(text)) for text in json.load(sys.stdin)], sys.stdout)
