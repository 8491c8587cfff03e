"""Services, on asyncio and threads. Nothing here imports Qt."""
