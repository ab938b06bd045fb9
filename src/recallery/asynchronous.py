"""`Async`: a `Memory` or a `Client` for code that runs on an event loop."""

import asyncio
from functools import partial
from typing import Any, Self


class Async:
    """Makes every method awaitable, by running it in a thread.

    async with Async(Memory("./data")) as memory:
        await memory.store("The cat is called Miso")
        waiting = await memory.review.pending()
    """

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._wrapped, name)
        if callable(member):
            return partial(asyncio.to_thread, member)
        return member if name in ("settings", "caller") else Async(member)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
