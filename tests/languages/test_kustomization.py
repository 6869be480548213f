import pytest

from carrycheck.languages.data import kustomization, yaml


@pytest.mark.parametrize(
    ("written", "is_local"),
    [
        ("../base", True),
        ("example.io/crds.yaml", True),
        ("logo@2x.png", True),
        ("https://example.com/a.yaml", False),
        ("GitHub.com/shop/config//base", False),
        ("deploy@git.example.com:shop/config", False),
        ("git.example.com/shop/config?ref=main", False),
    ],
)
@pytest.mark.parametrize("key", ["resources", "Resources"])
def test_local_paths(key, written, is_local):
    (root,) = yaml.parse(f"{key}:\n- {written}".encode())
    assert list(kustomization.paths(root)) == [(written, 2)] * is_local
