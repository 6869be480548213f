"""Runs `helm` or `kustomize` on a copy of a few files: with no plugins, no cluster, and bounds on time and memory."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from carrycheck import limits
from carrycheck.errors import Unreadable

SECONDS = 60
_MEMORY_BYTES = 2 * 1024**3
_OUTPUT_BYTES = 4 * limits.FILE_BYTES
_INSTALL = {"helm": "https://helm.sh/docs/intro/install/", "kustomize": "https://kustomize.io"}


def render(command: Sequence[str], files: Mapping[str, bytes], source: str) -> bytes:
    """The command runs in a scratch folder that holds `files` and nothing else. Raises `Unreadable` for `source`."""
    name = command[0]
    if not (program := shutil.which(name)):
        cause = f"it needs {name}, which is not on PATH; install it with `brew install {name}` or from {_INSTALL[name]}"
        raise Unreadable(source, cause)
    try:
        with tempfile.TemporaryDirectory(prefix="carrycheck-") as scratch:
            copy, home = Path(scratch, "tree"), Path(scratch, "home")
            home.mkdir()
            for path, data in files.items():
                target = copy / path
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
            status = _run([os.path.abspath(program), *command[1:]], copy, home)
            if status == 0:
                return (home / "output").read_bytes()
            said = (home / "errors").read_text(errors="replace").replace(f"{copy.resolve()}/", "").replace(scratch, "")
    except subprocess.TimeoutExpired as error:
        raise Unreadable(source, f"{name} did not finish within {SECONDS} seconds") from error
    except OSError as error:
        raise Unreadable(source, f"{name} could not be run on it: {error.strerror}") from error
    lines = [line for line in said.splitlines() if not line.startswith(("# Warning", "Use --debug", "level="))]
    raise Unreadable(
        source, f"{name} cannot render it: {' '.join(' '.join(lines).split())[:400] or f'status {status}'}"
    )


def _run(command: list[str], folder: Path, home: Path) -> int:
    # An empty home holds no plugins or credentials, and with an empty PATH there is no git to fetch a remote base.
    environment = {"HOME": str(home), "PATH": str(home), "TMPDIR": str(home), "KUBECONFIG": str(home / "none")}
    environment |= {"GOGC": "400", "GOMEMLIMIT": "200MiB"}  # Both are Go, and then collect garbage less often.
    with (
        (home / "output").open("wb") as output,
        (home / "errors").open("wb") as errors,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        ) as process,
    ):
        try:
            if sys.platform == "linux":
                import resource

                with suppress(OSError):  # It may have ended already.
                    resource.prlimit(process.pid, resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
                    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (_OUTPUT_BYTES, _OUTPUT_BYTES))
            return process.wait(SECONDS)
        except BaseException:
            process.kill()
            raise
