"""The dashboard: static files that call the REST API, and the few routes that only they need."""

from starlette.routing import Route

from recallery.server.dashboard.api import route
from recallery.server.dashboard.files import file_routes
from recallery.server.door import Door
from recallery.server.routing import mounted


def dashboard_routes(door: Door) -> list[Route]:
    return [*mounted(door, route.endpoints), *file_routes()]
