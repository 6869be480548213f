import pytest

from carrycheck.languages.build import dockerfile, shell
from carrycheck.languages.ci.jobs import UNKNOWN


def copies(text, **arguments):
    stage = dockerfile.stages(dockerfile.parse(text.encode()), arguments)[-1]
    return [(copy.source, copy.destination) for copy in stage.copies]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("COPY a b /c", [("a", "/c/"), ("b", "/c/")]),
        ("COPY ha\\\nck/\\\n# A remark.\na.sh\\\n  /c", [("hack/a.sh", "/c")]),
        ("COPY\\\n  a /c", [("a", "/c")]),
        ("COPY ../../a /c", [("a", "/c")]),
        (
            "COPY --parents x/a.go x/./y/z x/w/*.go /c/",
            [("x/a.go", "/c/x/a.go"), ("x/./y/z", "/c/y/z"), ("x/w/*.go", "/c/x/w")],
        ),
        ("ENV A=env\nARG A=arg\nCOPY $A /c", [("env", "/c")]),
        ("ARG A=arg\nENV A=env\nCOPY $A /c", [("env", "/c")]),
        ("ENV A=1\nENV A=2 B=$A\nCOPY $A$B /c", [("21", "/c")]),
        ("ARG A=a E=\nCOPY ${A:+x}${E:+y}${E+z}${E:-1}${E-2}${A:?no} /c", [("xz1a", "/c")]),
        ("ARG A=a.b\nCOPY ${A%.b} /c", [(UNKNOWN, "/c")]),
        ("RUN echo $((1<<bits)) 'a <<b'\nCOPY a /c", [("a", "/c")]),
        ("RUN cat <<-ONE << 'TWO'\nCOPY x /\n\tONE\nCOPY y /\nTWO\nCOPY a /c", [("a", "/c")]),
        ('RUN grep a <<< "$x"\nCOPY a /c', [("a", "/c")]),
        ("COPY <<END /c\ntext\nEND", []),
    ],
)
def test_what_is_copied(text, expected):
    assert copies(f"FROM scratch\n{text}\n") == expected


def test_the_backtick_as_the_escape_character():
    assert copies("# syntax=x\n# escape=`\nFROM scratch\nCOPY x\\a `\n  /c\\\n") == [("x/a", "/c/")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RUN bash -eux <<EOF\nsh a.sh\nEOF", [("sh a.sh", 3)]),
        ("RUN cd x && \\\n  /bin/sh <<'EOF'\nsh a.sh\nEOF", [("cd x", 2), ("sh a.sh", 4)]),
        ("RUN <<EOF bash\nsh a.sh\nEOF", [("sh a.sh", 3)]),
        ("RUN cat <<EOF | sh\nsh a.sh\nEOF", [("sh a.sh", 3)]),
        ("RUN <<EOF\n#!/usr/bin/env python3\nsh a.sh\nEOF", []),
        ("RUN python3 <<EOF\nsh a.sh\nEOF", [("python3", 2)]),
        ("RUN sh hack/\\\na.sh && \\\n  true", [("sh hack/a.sh", 2), ("true", 4)]),
    ],
)
def test_what_a_run_runs(text, expected):
    [script] = dockerfile.stages(dockerfile.parse(f"FROM a\n{text}".encode()), {})[0].steps
    assert [(" ".join(each.words), each.line) for each in shell.commands(script)] == expected
