"""Installs packages from conda-forge. The arguments are a prefix, a cache and the packages."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def main(prefix, cache, *packages):
    records = await solve(
        ["conda-forge"],
        packages,
        gateway=Gateway(cache_dir=Path(cache, "index")),
        virtual_packages=VirtualPackage.detect(),
    )
    # The server's package asks for that of a node, which has only the kubelet and its kin.
    unwanted = {"kubernetes-node"} - {p.partition("=")[0] for p in packages}
    records = [r for r in records if r.name.normalized not in unwanted]
    await install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # Rattler's threads can crash an interpreter that shuts down.
