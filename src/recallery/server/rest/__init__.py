"""The REST routes, one module for each heading of the API's description."""

from recallery.server.rest import (
    admin,
    graph,
    library,
    memories,
    prompts,
    review,
    search,
    status,
    transfer,
    upkeep,
    writing,
)

# Paths are tried in this order, so the busiest come first.
_MODULES = (search, writing, library, prompts, status, memories, graph, review, upkeep, transfer, admin)
ENDPOINTS = [endpoint for module in _MODULES for endpoint in module.route.endpoints]
