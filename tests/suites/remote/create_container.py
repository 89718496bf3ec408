"""Creates a container in Azurite, which has no option for that.

Usage: create_container.py PORT ACCOUNT KEY CONTAINER
"""

import base64
import hmac
import http.client
import sys
from email.utils import formatdate

port, account, key, container = sys.argv[1:]
headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2022-11-02"}
# The method, eleven standard headers that are absent, Azure's own headers, and the resource.
lines = [
    "PUT",
    *[""] * 11,
    *map(":".join, headers.items()),
    f"/{account}/{account}/{container}",
    "restype:container",
]
signature = hmac.digest(base64.b64decode(key), "\n".join(lines).encode(), "sha256")
headers["Authorization"] = f"SharedKey {account}:{base64.b64encode(signature).decode()}"
server = http.client.HTTPConnection("127.0.0.1", int(port))
server.request("PUT", f"/{account}/{container}?restype=container", headers=headers)
answer = server.getresponse()
sys.exit(0 if answer.status == 201 else answer.read().decode())
