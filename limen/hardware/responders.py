"""The rig's `responder` section: who answers, and where a tablet finds its page."""

import socket
from ipaddress import IPv4Address
from typing import Literal

from pydantic import Field, field_validator

from limen.core.devices import DeviceSettings, Finding
from limen.core.errors import InputError

ResponderName = Literal["simulated", "keyboard", "window", "tablet"]


class ResponderSettings(DeviceSettings):
    driver: ResponderName = "keyboard"
    host: str = "127.0.0.1"  # this computer's own address on the tablet's network
    port: int = Field(0, ge=0, le=65535)  # 0 takes any free one

    @field_validator("host")
    @classmethod
    def _check_host(cls, host: str) -> str:
        try:
            address = IPv4Address(host)
        except ValueError:
            address = None
        if address is None or address.is_unspecified or address.is_multicast:
            raise ValueError("must be this computer's own IPv4 address on the tablet's network")
        return host

    def listen(self) -> socket.socket:
        try:
            return socket.create_server((self.host, self.port))
        except OSError as error:
            raise InputError(
                f"The tablet's page cannot be served at {self.host}, port {self.port}: "
                f"{error.strerror}. In the rig file, responder.host must be this computer's own "
                "address, and responder.port 0 or a free port above 1023."
            ) from None

    def check_link(self) -> list[Finding]:
        if self.driver != "tablet":
            return []
        self.listen().close()
        if IPv4Address(self.host).is_loopback:
            message = "The tablet's page will open on this computer only."
            remedy = "For a real tablet, set responder.host to this computer's network address."
            return [Finding("ok", message, remedy)]
        return [Finding("ok", f"The tablet's page can be served at {self.host}.")]
