"""The command that Codex runs for a hook: `python -I -S forward.py URL TOKEN_FILE SECONDS`.

It posts its input to the hub and prints the answer. Whatever goes wrong, it prints nothing and exits with 0.
An agent waits for it after every tool call, so it imports only what is built in: `socket`, `json` or `pathlib`
would each take longer to load than all the rest takes to run.
"""

import _socket
import sys


def forward(url: str, token_file: str, seconds: str) -> bytes:
    body = sys.stdin.buffer.read()
    address, _, path = url.removeprefix("http://").partition("/")
    host, _, port = address.rpartition(":")
    with open(token_file, "rb") as file:  # noqa: PTH123
        token = file.read().strip().decode()
    head = f"POST /{path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
    connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
    connection.settimeout(float(seconds))
    connection.connect((host.strip("[]").encode(), int(port)))  # as bytes, or the idna codec is loaded
    connection.sendall(f"{head}\r\n\r\n".encode() + body)
    status, _, answer = b"".join(iter(lambda: connection.recv(2**16), b"")).partition(b"\r\n\r\n")
    return answer if status.split()[1] == b"200" and answer.startswith(b"{") else b""


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(forward(*sys.argv[1:]))
    except Exception:
        sys.exit(0)
