"""The asyncio shell that runs campaigns on machines."""
