"""A Kafka broker that also listens with TLS, for passwords and for client certificates."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.kafka import Broker
from lab.paths import scratch
from lab.process import LOOPBACK, free_port

PASSWORDS = {"ann": "ann-s3cret-word", "bob": "bob-s3cret-word"}
SCRAM_MECHANISMS = ["SCRAM-SHA-256", "SCRAM-SHA-512"]
SECURITY = "org.apache.kafka.common.security"


@dataclass(frozen=True)
class Identity:
    """A key, and a certificate for 127.0.0.1 that is its own authority."""

    key: Path
    certificate: Path

    @staticmethod
    def create(home: Path, name: str, password: str = "") -> "Identity":
        made = Identity(home / f"{name}.key", home / f"{name}.crt")
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-subj", f"/CN={name}"]
        command += ["-addext", f"subjectAltName=IP:{LOOPBACK}"]
        command += ["-passout", f"pass:{password}"] if password else ["-nodes"]
        command += ["-keyout", str(made.key), "-out", str(made.certificate)]
        subprocess.run(command, check=True, capture_output=True)
        return made


class SecuredBroker(Broker):
    """Its topics are still made and written through `address`, in plain text."""

    def __init__(self, home: Path) -> None:
        self.sasl_address = f"{LOOPBACK}:{free_port()}"  # Takes the users of PASSWORDS.
        self.certificate_address = f"{LOOPBACK}:{free_port()}"  # Takes `client` alone.
        self.identity = Identity.create(home, "broker")
        self.client_key_password = "key-s3cret-word"
        self.client = Identity.create(home, "client", self.client_key_password)
        key_store = home / "broker.pem"
        key_store.write_text(self.identity.key.read_text() + self.identity.certificate.read_text())
        scram_users = [
            f"--add-scram={mechanism}=[name={user},password={password}]"
            for mechanism in SCRAM_MECHANISMS
            for user, password in PASSWORDS.items()
        ]
        super().__init__(home, settings=self._security(key_store), format_flags=scram_users)

    def _security(self, key_store: Path) -> str:
        users = " ".join(f'user_{user}="{password}"' for user, password in PASSWORDS.items())
        modules = {"PLAIN": f"plain.PlainLoginModule required {users}"}
        modules |= dict.fromkeys(SCRAM_MECHANISMS, "scram.ScramLoginModule required")
        lines = [
            "listeners=PLAINTEXT://{address},CONTROLLER://{controller},"
            f"SASL_SSL://{self.sasl_address},SSL://{self.certificate_address}",
            "listener.security.protocol.map="
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={key_store}",
            "ssl.truststore.type=PEM",
            f"ssl.truststore.location={self.client.certificate}",
            "listener.name.ssl.ssl.client.auth=required",
            f"sasl.enabled.mechanisms={','.join(modules)}",
        ]
        lines += [
            f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config={SECURITY}.{module};"
            for mechanism, module in modules.items()
        ]
        return "\n".join(lines)


@contextmanager
def secured_broker() -> Iterator[SecuredBroker]:
    with scratch() as home:
        broker = SecuredBroker(home)
        broker.start()
        try:
            yield broker
        finally:
            broker.stop()
