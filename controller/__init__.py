"""The asyncio service: profiles, journal, HTTP API, tablet page and commands."""
