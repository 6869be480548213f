"""Installs the programs that the tests run into a folder, from conda-forge, unless they are on PATH already."""

import asyncio
import shutil
import sys
from pathlib import Path

PACKAGES = {"helm": "kubernetes-helm", "kustomize": "kustomize", "actionlint": "actionlint", "go": "go-nocgo"}


async def install(folder, packages):
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


def main():
    folder = Path(sys.argv[1]).absolute()
    lacking = [program for program in PACKAGES if not shutil.which(program)]
    if not all((folder / "bin" / program).exists() for program in lacking):
        print(f"Fetching {', '.join(lacking)} into {folder}", file=sys.stderr)
        asyncio.run(install(folder, [PACKAGES[program] for program in lacking]))


if __name__ == "__main__":
    main()
