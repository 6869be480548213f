from carrycheck.git.attributes import is_marked_generated
from carrycheck.git.repository import Repository

ROOT = """
    # api/own.go linguist-generated
    *.pb.go linguist-generated=true
    /gen/** linguist-generated
    gen/own.go -linguist-generated
    docs linguist-generated
    "with space/*" text linguist-generated
    api/**/zz_[a-c]?.go linguist-generated
"""


def test_it_agrees_with_git(fork):
    marked = ["a/b.pb.go", "gen/a/b.go", "with space/a", "api/zz_a1.go", "api/v1/zz_b2.go"]
    plain = ["gen/own.go", "a/gen/b.go", "docs/a.md", "with space/a/b", "api/own.go", "own/b.pb.go"]
    fork.release({".gitattributes": ROOT, "own/.gitattributes": "* linguist-generated=false\n"})
    fork.git("reset", "--hard")
    said = fork.git("check-attr", "linguist-generated", "--", *marked, *plain).split("\n")
    assert [line.partition(":")[0] for line in said if line.endswith((": set", ": true"))] == marked
    with Repository(fork.path) as repo:
        tree = repo.snapshot(fork.revisions["head"])
        assert [path for path in marked + plain if is_marked_generated(tree, path)] == marked
