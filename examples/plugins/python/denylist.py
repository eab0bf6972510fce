#!/usr/bin/env python3
"""A Riposte executor that keeps a file of denied addresses, one to a line."""

import base64
import datetime
import json
import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import plugin_pb2 as pb  # Generated from plugin.proto: see README.md.

PROTOCOL = 1

INFO = pb.Info(
    name="denylist",
    version="1.0.0",
    description="Keeps a file of denied addresses, one to a line.",
    actions=[
        pb.Action(
            name="deny",
            description="Adds an address to the file.",
            reversible=True,
            params=[
                pb.Param(
                    name="address",
                    type="address",
                    description="The address or network to deny.",
                    required=True,
                    example="192.0.2.1",
                )
            ],
        )
    ],
)


class DenyList:
    """The executor. The file is its only state, so a restart loses nothing."""

    path: Path  # Set by OPEN, which always comes first.

    def answer(self, request: pb.Request) -> pb.Response:
        if request.protocol != PROTOCOL:
            return pb.Response(error=f"only protocol {PROTOCOL} is supported")
        if request.method == pb.Request.OPEN:
            try:
                self.path = parse_settings(request.settings)
            except ValueError as error:
                return pb.Response(error=f"settings: {error}")
            return pb.Response(kind=pb.Response.EXECUTOR, info=INFO)
        if request.method == pb.Request.EXECUTE:
            return pb.Response(results=[self.execute(call) for call in request.calls])
        return pb.Response(error=f"method {request.method} is not supported")

    def execute(self, call: pb.Call) -> pb.Result:
        if 0 < call.deadline_unix_ms <= time.time() * 1000:
            return pb.Result(error="the deadline has passed")
        try:
            return self.deny(call)
        except (OSError, ValueError) as error:
            return pb.Result(error=str(error))

    def deny(self, call: pb.Call) -> pb.Result:
        # The host sends each address in one form, so comparing text is enough.
        address = call.args["address"]
        lines = read_lines(self.path)
        listed = address in lines

        if call.op == pb.Call.APPLY:
            wanted = lines if listed else [*lines, address]
        elif call.op == pb.Call.UNDO:
            wanted = [line for line in lines if line != address]
        elif call.op == pb.Call.STATUS:
            wanted = lines
        else:
            raise ValueError(f"operation {call.op} is not supported")

        changed = wanted != lines
        if changed and not call.dry_run:
            write_lines(self.path, wanted)
            listed = not listed
        force = pb.Result.IN_FORCE if listed else pb.Result.NOT_IN_FORCE
        return pb.Result(changed=changed, force=force)


def parse_settings(text: str) -> Path:
    """Returns the path of the list, or raises ValueError."""
    settings = json.loads(text or "{}")
    if not isinstance(settings, dict):
        raise ValueError("not a JSON object")
    if unknown := settings.keys() - {"file"}:
        raise ValueError(f"unknown field {min(unknown)!r}")
    file = settings.get("file")
    if not isinstance(file, str) or not os.path.isabs(file):
        raise ValueError("'file' must be an absolute path")
    # Resolved, so that a write replaces the target of a link and not the link.
    path = Path(os.path.realpath(file))
    if not os.path.isdir(path.parent):
        raise ValueError(f"{path.parent} is not a folder")
    return path


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return []


def write_lines(path: Path, lines: list[str]) -> None:
    """Replaces the file in one step, because the host may kill us at any time."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise


# The rest is the same for every plugin.


def self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    now = datetime.datetime.now(datetime.timezone.utc)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(minutes=1))
        # The key dies with the process, so an early expiry would protect nothing.
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )


def serve(answer: Callable[[pb.Request], pb.Response]) -> None:
    """Does go-plugin's handshake, and answers the host until it kills us."""
    if os.environ.get("RIPOSTE_PLUGIN") != "riposte":
        sys.exit("This is a plugin, which Riposte starts. Try it with `riposte plugin test`.")

    key = ec.generate_private_key(ec.SECP256R1())
    certificate = self_signed(key)
    pem = serialization.Encoding.PEM
    key_pem = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    credentials = grpc.ssl_server_credentials(
        [(key_pem, certificate.public_bytes(pem))],
        root_certificates=os.environ["PLUGIN_CLIENT_CERT"].encode(),
        require_client_auth=True,
    )

    # One method does not need a generated service.
    call = grpc.unary_unary_rpc_method_handler(
        lambda request, _context: answer(request),
        request_deserializer=pb.Request.FromString,
        response_serializer=pb.Response.SerializeToString,
    )
    server = grpc.server(
        ThreadPoolExecutor(max_workers=1),
        handlers=[grpc.method_handlers_generic_handler("riposte.plugin.v1.Plugin", {"Call": call})],
        options=[("grpc.max_receive_message_length", 16 << 20)],  # gRPC's own limit is 4 MiB.
    )
    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin.sock")
    server.add_secure_port(f"unix:{socket}", credentials)
    server.start()

    der = base64.b64encode(certificate.public_bytes(serialization.Encoding.DER))
    print(f"1|{PROTOCOL}|unix|{socket}|grpc|{der.decode().rstrip('=')}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    serve(DenyList().answer)
