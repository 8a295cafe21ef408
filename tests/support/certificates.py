"""Self-signed certificates for daemons on loopback."""
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Certificate:
    path: Path
    key: Path

    @property
    def flags(self):
        return ["--tls-cert", self.path, "--tls-key", self.key]

    def client_context(self):
        """Trusts this certificate and no other."""
        return ssl.create_default_context(cadata=self.path.read_text())


def make_certificate(folder, name="server"):
    made = Certificate(folder / f"{name}.pem", folder / f"{name}.key")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
                    "-out", made.path, "-keyout", made.key], check=True, capture_output=True)
    return made
