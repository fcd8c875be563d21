"""The stand-in for DataHub's metadata service: real GraphQL over an embedded catalogue's data.

async with serve_gms(sample) as gms:
    live = gms.connect()  # a DataHubCatalog; or Settings(**gms.settings)

What is written lands in the embedded catalogue, and what is ingested there is served at once.
`Gms` describes the switches for faults, latency and index lag.
"""

from tests.support.gms.server import Gms, serve_gms

__all__ = ["Gms", "serve_gms"]
