"""Imports of Python and TypeScript follow what the other side moved. The Python that comes out is run."""

import subprocess
import sys

import pytest

from tests.merge.test_trees import synced

WEB = "def fetch(url):\n    body = url.strip()\n    body = body.lower()\n    return body\n"
OTHER = "def other():\n    return 1\n"
OLD = {"app/__init__.py": "", "app/web.py": WEB, "app/main.py": OTHER}
MOVED = {"app/web.py": None, "app/net/__init__.py": "# Net.\n", "app/net/web.py": WEB}
# The fork's new file, and what it must become.
PYTHON = {
    "from app.web import fetch\n\nfetch('a')\n": "from app.net.web import fetch\n\nfetch('a')\n",
    "from .web import fetch\n\nfetch('a')\n": "from .net.web import fetch\n\nfetch('a')\n",
    "from app import web\n\nweb.fetch('a')\n": "from app.net import web\n\nweb.fetch('a')\n",
    "import app.web\n\napp.web.fetch('a')\n": "import app.net.web\n\napp.net.web.fetch('a')\n",
    "def f():\n    import app.web as w\n\n\nf()\n": "def f():\n    import app.net.web as w\n\n\nf()\n",
}


def runs(fork, module):
    done = subprocess.run([sys.executable, "-B", "-m", module], cwd=fork.path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("own", PYTHON)
def test_python_follows_a_module_that_upstream_moved(fork, own):
    told, read = synced(fork, OLD, {"app/own.py": own}, MOVED)
    assert (told, read("app/own.py")) == ({"app/own.py": "resolved"}, PYTHON[own])
    runs(fork, "app.own")


def test_upstreams_new_code_follows_a_module_that_the_fork_moved(fork):
    synced(fork, OLD, MOVED, {"app/new.py": next(iter(PYTHON))})
    runs(fork, "app.new")


def test_an_import_follows_a_function_into_another_module(fork):
    upstream = {"app/web.py": OTHER, "app/client.py": WEB}
    _, read = synced(fork, OLD | {"app/web.py": f"{WEB}\n\n{OTHER}"}, {"app/own.py": next(iter(PYTHON))}, upstream)
    assert read("app/own.py").startswith("from app.client import fetch\n")
    runs(fork, "app.own")


def test_a_relative_import_is_respelt_when_its_importer_moves(fork):
    synced(fork, OLD, {"app/web.py": f"from .main import other\n\n\n{WEB}\n\nother()\n"}, MOVED)
    runs(fork, "app.net.web")


def test_an_import_of_several_modules_that_have_parted_stays(fork):
    own = "from app import main, web\n"
    assert synced(fork, OLD, {"app/own.py": own}, MOVED)[1]("app/own.py") == own


def test_typescript_follows_a_module_that_upstream_moved(fork):
    web = "export function fetch(url) {\n  const body = url.trim();\n  note(body);\n  return body;\n}\n"
    own = (
        "import {{ fetch }} from '../{0}web';\nimport * as web from '@/{0}web.js';\nimport React from 'react';\n"
        "export {{ fetch as load }} from '../{0}web';\n\nconst late = () => import('../{0}web');\n"
    )
    upstream = {"src/web.ts": None, "src/net/web.ts": web}
    _, read = synced(fork, {"src/web.ts": web}, {"src/ui/own.ts": own.format("")}, upstream)
    assert read("src/ui/own.ts") == own.format("net/")


def test_a_name_that_each_side_imports_from_another_module_is_a_conflict(fork):
    old, base, upstream = ({"a.ts": f'import {{ store }} from "{x}";\n\nstore();\n'} for x in ("old", "own", "new"))
    assert synced(fork, old, base, upstream)[0] == {"a.ts": "conflict"}


def test_an_import_goes_with_the_code_that_upstream_deleted(fork):
    text = 'import {{ frame }} from "{}";\nimport {{ show }} from "view";\n\nshow(1);\nframe();\n'.format
    upstream = {"a.ts": 'import { show } from "view";\n\nshow(1);\n'}
    _, read = synced(fork, {"a.ts": text("old")}, {"a.ts": text("own")}, upstream)
    assert read("a.ts") == upstream["a.ts"]


def test_a_default_import_does_not_follow_another_declaration(fork):
    helper = "export function twice(n: number) {\n  const m = n * 2;\n  log(m);\n  return m;\n}\n"
    old = {"src/grid.ts": "export default 1;\n", "src/math.ts": f"{helper}export const one = 1;\n"}
    base = {"src/math.ts": "export const one = 1;\n", "src/own.ts": f'import "./own.css";\n\n{helper}'}
    new = 'import grid from "./grid";\nimport {{ twice }} from "./{}";\n\ntwice(grid);\n'.format
    _, read = synced(fork, old, base, {"src/new.ts": new("math")})
    assert read("src/new.ts") == new("own")


def test_only_imports_of_the_file_that_a_declaration_left_follow_it(fork):
    options = "export const settings = define({\n  size: limit(1),\n  mode: pick(2),\n  name: label(3),\n});\n"
    user = 'import {{ settings }} from "{}";\n\nshow(settings);\n'.format
    old = {"src/utils/misc.ts": f"{options}export const one = 1;\n"}
    own = {"src/own/settings.ts": "export const settings = 1;\n", "src/own/misc.ts": user("./settings") + "misc();\n"}
    upstream = {"src/utils/misc.ts": "export const one = 1;\n", "src/utils/options.ts": options}
    _, read = synced(fork, old, own | {"src/own/user.ts": user("@utils/misc")}, upstream)
    assert (read("src/own/user.ts"), read("src/own/misc.ts")) == (user("@utils/options"), own["src/own/misc.ts"])


def endpoint(name, *more):
    frame = ["import { Endpoint } from '@/endpoint';", "", "export const params = {", "  type: 'object',"]
    own = [f"  {name}Id: {{ type: 'string' }},", *(f"  {each}: {{ type: 'integer' }}," for each in more)]
    ending = ["  limit: { type: 'integer', minimum: 1 },", "  required: ['token'],", "} as const;", ""]
    return "\n".join([*frame, *own, *ending, f"export default new Endpoint(params, {name}Handler);", ""])


def test_a_new_file_of_the_same_pattern_is_no_move(fork):
    old = {f"api/{each}.ts": endpoint(each) for each in ("chat", *(f"note{n}" for n in range(12)))}
    own = {f"api/tag{n}.ts": endpoint(f"tag{n}") + f"register({n}, withRetries);\n" * 20 for n in range(12)}
    told, read = synced(fork, old, own | {"api/chat.ts": None}, {"api/chat.ts": endpoint("chat", "since")})
    assert told == {"api/chat.ts": "conflict"}
    assert {path: read(path) for path in own} == own


def test_an_import_does_not_follow_a_function_that_became_a_method(fork):
    method = "class Client:\n" + "".join(f"    {line}\n" for line in WEB.splitlines())
    upstream, own = {"app/web.py": OTHER, "app/client.py": method}, next(iter(PYTHON))
    _, read = synced(fork, OLD | {"app/web.py": f"{WEB}\n\n{OTHER}"}, {"app/own.py": own}, upstream)
    assert read("app/own.py") == own


def test_a_package_keeps_offering_what_the_fork_imported(fork):
    init = "from {} import join\n\nNAME = 1\nROOT = join('a')\n".format
    old, base = ({"app/__init__.py": init(each)} for each in ("os.path", "posixpath"))
    _, read = synced(fork, old, base, {"app/__init__.py": "NAME = 1\n"})
    assert "from posixpath import join" in read("app/__init__.py")
