import pytest

from carrycheck.languages.go import syntax


def test_package_imports_and_functions():
    file = syntax.parse(
        b'package a\nimport (\n\tm "x.example/meta/v1"\n\t"x.example/klog/v2"\n\t_ "embed"\n)\n'
        b"func (r *Box[T]) Put() {}\nfunc free() {}"
    )
    assert (file.package, file.error_line) == ("a", None)
    assert file.imports == {"m": "x.example/meta/v1", "klog": "x.example/klog/v2"}
    assert [f.symbol for f in file.functions] == ["Box.Put", "free"]


@pytest.mark.parametrize("argument", ["42", '"a"', "f(1)", "[]int{1}", "T{A: 1}", "a + b"])
def test_new_takes_a_value(argument):
    file = syntax.parse(f"package a\nfunc f() {{ g(new([]byte), new({argument})) }}\n".encode())
    assert file.error_line is None
    assert f"new({argument})" in syntax.text(file.functions[0].node)


def test_a_syntax_error_has_a_line():
    assert syntax.parse(b"package a\n\nfunc f() { x := := 1 }\n").error_line == 3
