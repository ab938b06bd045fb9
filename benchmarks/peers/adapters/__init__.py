"""One script per system. Peers' scripts run in the peers' own environments, on Python 3.11."""
