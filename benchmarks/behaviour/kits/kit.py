"""The library of the random programs. As a script, it prints a digest of what each in the current folder does."""

import importlib
import json
import sys
import zlib
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

Ctx, KindA, KindB, KindC, Span, log = -1, 0, 1, 2, nullcontext, []


class Failure(Exception):
    pass


def value(*given):
    return zlib.crc32(repr([each for each in given if each != Ctx]).encode()) * 2654435761 % 2**32 >> 8


def test(*given):
    return value(*given) % 5 < 2


def metric(*given):
    pass


def effect(*given):
    log.append(value(*given))


def step(*given):
    effect(*given)
    if value(*given) % 7 == 0:
        raise Failure(given[0])


def failure(name):
    return Failure(name)


def Items(x):
    return [x + 1, x + 2, x + 3]


def Kind(x):
    return x % 3


def run(folder):
    sys.path[0], log[:] = str(folder.resolve()), []
    for name in [each for each in sys.modules if each.partition(".")[0] == "app"]:
        del sys.modules[name]
    modules = [importlib.import_module(f"app.{each.stem}") for each in folder.glob("app/*.py")]
    [serve] = [each.Serve for each in modules if hasattr(each, "Serve")]
    for x in range(400):
        try:
            serve(x * 7, x * x)
            log.append(None)
        except Failure as error:
            log.append(str(error))
    print(folder.name, zlib.crc32(repr(log).encode()))


if __name__ == "__main__":
    sys.modules["kit"] = sys.modules[__name__]
    for kind, names in json.loads(sys.argv[1]).items():
        globals().update({name: partial(globals()[kind], name) for name in names})
    for each in Path().iterdir():
        with suppress(Exception):  # The program is broken.
            run(each)
