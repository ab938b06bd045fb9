"""Sample memories of a made-up person, to try Recallery on."""

from recallery.demo.seeding import demo_settings, seed

__all__ = ["demo_settings", "seed"]
