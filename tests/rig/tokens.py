"""A token service that a real docker-registry trusts. It grants whatever is asked."""

import base64
import json
import ssl
import time
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from rig.front import Front, Request, as_json
from rig.servers import Pki, Reply


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class TokenService(Front):
    def __init__(self, pki: Pki) -> None:
        super().__init__(None, pki)
        self.pki = pki
        key = serialization.load_pem_private_key(pki.key.read_bytes(), None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self.key = key
        self.chain = [base64.b64encode(ssl.PEM_cert_to_DER_cert(pki.cert.read_text())).decode()]

    def registry_settings(self) -> dict[str, Any]:
        # By name: crane refuses a realm that is a loopback address.
        realm = f"https://localhost:{self.port}/token"
        return {"token": {"realm": realm, "service": "rig", "issuer": "rig", "rootcertbundle": str(self.pki.ca)}}

    def answer(self, asked: Request) -> Reply:
        scopes = [scope.split(":") for scope in " ".join(asked.query("scope")).split()]
        access = [{"type": kind, "name": name, "actions": actions.split(",")} for kind, name, actions in scopes]
        now = int(time.time())
        claims = {"iss": "rig", "aud": "rig", "sub": "rig", "nbf": now - 9, "exp": now + 300, "access": access}
        signed = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "ES256", "x5c": self.chain}, claims))
        r, s = utils.decode_dss_signature(self.key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
        return as_json(200, {"token": f"{signed}.{encode(r.to_bytes(32) + s.to_bytes(32))}", "expires_in": 300})
