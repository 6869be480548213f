import pytest

from carrycheck.git.repository import Repository
from carrycheck.languages.go import uses
from carrycheck.languages.go.program import Program
from carrycheck.languages.go.resolve import Resolver
from carrycheck.languages.go.sources import Sources

FILES = {
    "go.mod": "module example.com/shop\n",
    "a.go": 'package a\nimport "example.com/shop/ports"\nfunc build(s *Shop) int { return s.port() + ports.Extra }\n',
    "b.go": """
        package a
        import net "example.com/net/v1"
        type Shop struct{ Name string }
        func (s *Shop) port() int { return first + net.Port }
        func other() { print(first) }
        const (
            zero, first = 0, 1
        )
        """,
    "ports/ports.go": "package ports\nvar Extra = 1\nfunc init() { }\n",
}


@pytest.mark.parametrize(
    ("old", "new", "is_unchanged"),
    [
        ("print(first)", "print(2)", True),
        ("func init() { }", "func init() { print(Extra == 2) }", True),
        ("= 0, 1", "= 0, 2", False),
        ("first + net", "first - net", False),
        ("net/v1", "net/v2", False),
        ("Extra = 1", "Extra = 2", False),
        ("func init() { }", "func init() { Extra, err = read() }", False),
        ("func init() { }", 'func init() { Extra["a"] = 1 }', False),
        ("func init() { }", "func init() { flag.IntVar(&Extra) }", False),
    ],
)
def test_only_what_a_function_uses_counts(fork, old, new, is_unchanged):
    commits = [
        fork.commit("Base", FILES),
        fork.commit("Head", {p: text.replace(old, new) for p, text in FILES.items()}),
    ]
    with Repository(fork.path) as repo:
        for base, head in (commits, commits[::-1]):
            program = Program(repo.snapshot(head))
            earlier = Program(Sources(repo.snapshot(base), like=program.sources))
            assert uses.are_unchanged(program.functions("build"), Resolver(program), earlier) == is_unchanged


def test_a_method_of_an_alias_is_its_types(fork):
    commit = fork.commit(
        "Base", {"a.go": "package a\n\ntype Shop struct{}\n\ntype Old = Shop\n\nfunc (Old) Open() {}\n"}
    )
    with Repository(fork.path) as repo:
        program = Program(repo.snapshot(commit))
        assert Resolver(program).member(program.member("", "Shop"), "Open").symbol == "Old.Open"
