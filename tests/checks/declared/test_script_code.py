"""`call`, `symbol` and `test` in Python and TypeScript."""

import pytest

from tests.checks.declared.support import declaring, judge, words
from tests.support import shown

VIEWS = """
from app import auth
from app.limits import throttle as slow
from .base import View
import other

LIMIT = 5

class Models(View):
    private: bool = True

    def __init__(self):
        self.cache = {}

    @auth.login_required
    def get(self, request, user=Depends(auth.current)):
        auth.require_token(request, strict=True, scope='read')
        slow()
        self.audit()
        other.record()
        request.store.purge()
        # auth.commented()
        def unused():
            auth.idle()
        return 1
        auth.late()

    def twice(self): auth.require_token()
    def twice(self): pass

def orphan():
    auth.require_token()

def main():
    Models.get(None)
"""
TESTS = """
def test_runs(): pass
@pytest.mark.skip(reason="later")
def test_skipped(): pass
@pytest.mark.skipif(x, reason="later")
def test_at_times(): pass
class Helpers:
    def test_hidden(self): pass
class Cases(unittest.TestCase):
    def test_case(self): pass
"""
FILES = {
    "app/views.py": VIEWS,
    "app/auth.py": "def require_token(): pass\ndef record(): pass\ndef current(): pass\n",
    "app/base.py": "class View:\n    def audit(self):\n        ledger.write()\n",
    "app/store.py": "class Store:\n    def purge(self): pass\n",
    "tests/test_views.py": TESTS,
    "tests/helpers.py": "def test_lost(): pass\n",
    "ui/Page.tsx": "import { guard } from './auth';\nexport const Page = () => { guard(); return <Admin /> };\n",
    "ui/auth/index.ts": "export function guard() { checkRole('admin') }\nexport interface User { team: string }\n",
    "ui/a.test.ts": "describe('login', () => { it('opens a page', () => {}); it.skip('closes', () => {}) });\n",
    "ui/b.test.ts": "it.only('this', () => {});\nit('that', () => {});\n",
}
GET = {"in": "Models.get"}
ROWS = [
    ({"call": "auth.require_token", **GET}, "holds"),
    ({"call": "app.auth.require_token", "in": "views.Models.get"}, "holds"),
    ({"call": "limits.throttle", **GET}, "holds"),
    ({"call": "login_required", **GET}, "holds"),
    ({"call": "auth.current", **GET}, "holds"),
    ({"call": "ledger.write", **GET}, "View.audit calls ledger.write"),
    ({"call": "require_token", **GET, "reachable-from": "views.main"}, "main calls Models.get"),
    ({"call": "require_token", **GET, "with": ["$_", "$$$"]}, "holds"),
    ({"call": "require_token", **GET, "with": ["request", 'scope="read"', "strict=True"]}, "holds"),
    ({"call": "require_token", **GET, "with": ["$$$", "strict=False"]}, "is not called with"),
    ({"call": "require_token", "in": "orphan", "reachable-from": "views.main"}, "No chain of calls"),
    ({"call": "Store.purge", **GET}, "if that object is one"),
    ({"call": "auth.record", **GET}, "does not call"),
    ({"call": "auth.commented", **GET}, "in no call that can run"),
    ({"call": "auth.late", **GET}, "does not call"),
    ({"call": "auth.idle", **GET}, "does not call"),
    ({"call": "require_token", "in": "Models.twice"}, "defined twice"),
    ({"call": "checkRole", "in": "Page", "with": ['"admin"']}, "holds"),
    ({"call": "Admin", "in": "Page"}, "holds"),
    ({"call": "checkRole"}, "holds"),
    ({"gate": "LIMIT", **GET}, "only in Go"),
    ({"symbol": "views.LIMIT"}, "holds"),
    ({"symbol": "Models.private"}, "holds"),
    ({"symbol": "Models.cache"}, "holds"),
    ({"symbol": "User.team"}, "holds"),
    ({"symbol": "Models.gone"}, "declared-broken"),
    ({"absent": {"symbol": "orphan"}}, "must stay absent"),
    ({"absent": {"call": "auth.late", **GET}}, "holds"),
    ({"test": "test_runs"}, "holds"),
    ({"test": "test_at_times"}, "holds"),
    ({"test": "Cases::test_case"}, "holds"),
    ({"test": "test_skipped"}, "it is skipped"),
    ({"test": "test_hidden"}, "its class is not named"),
    ({"test": "test_lost"}, "its file is not named"),
    ({"test": "login opens a page"}, "holds"),
    ({"test": "closes"}, "it is skipped"),
    ({"test": "that"}, "has the focus"),
]


@pytest.mark.parametrize(("requirement", "said"), ROWS, ids=[str(row[0]) for row in ROWS])
def test_a_requirement(fork, requirement, said):
    assert said in words(judge(fork, requirement, FILES))


def test_a_namesake_in_python_does_not_stand_in_for_lost_go(fork):
    old = {"go.mod": "module a\n", "a.go": "package a\n", "sdk/a.py": "class Limits: pass\n"}
    declared = declaring({"symbol": "Limits"})
    fork.sync(old, {"a.go": "package a\ntype Limits struct{}\n", **declared}, {"NEWS": "1"}, declared)
    assert [each[:2] for each in shown(fork.verify("declared"))] == [("error", "declared-broken")]


def test_a_file_that_does_not_parse_leaves_it_undecided(fork):
    files = {"app/new.py": "def hook(:\n"} | declaring({"symbol": "hook"})
    assert [each.rule for each in fork.release(files).verify("declared").findings] == ["declared-undecided"]
