"""A session's two pages, from opening their ports to closing them."""

import socket
from contextlib import ExitStack

from limen.core.controls import Controls
from limen.runner.listeners import Broadcast
from limen.runner.room import Room
from limen.runner.spec import SessionSpec
from limen.web.console import Console
from limen.web.server import Server, Site
from limen.web.tablet import Tablet


class Pages:
    """Takes its ports at once, so that a bad address is refused before any device opens."""

    def __init__(self, spec: SessionSpec, controls: Controls, stack: ExitStack) -> None:
        self._stack = stack
        self.console = console = Console(spec, controls)
        self.tablet = Tablet(spec, controls) if spec.responder == "tablet" else None
        self._sites = [Site(console, stack.enter_context(socket.create_server(("127.0.0.1", 0))))]
        if self.tablet:
            site = Site(self.tablet, stack.enter_context(spec.rig.responder.listen()))
            self._sites.insert(0, site)
            console.pair_with(self.tablet, site.url)
            if spec.dry_run:
                self.tablet.may_resume = lambda: console.state == "paused" and not console.is_open
        # A piped script that ends still ends its session, unless someone has used the console.
        controls.attendants.append(lambda: self.tablet is not None or console.has_been_opened)

    def serve(self, room: Room, audience: Broadcast) -> dict[str, str]:
        """Returns each page's URL by its name."""
        self.console.rig_status = room.presenter.status
        room.others.append(self.console)
        audience.listeners += filter(None, (self.console, self.tablet))
        self._stack.callback(Server(self._sites).close)
        return {site.page.name: site.url for site in self._sites}
