import pytest

from carrycheck.conventions import roles
from carrycheck.findings import Impact

IMPACTS = {
    Impact.PRODUCTION: "main.go pkg/site/site.go docs/swagger.go examples/auth/auth.go pkg/build/image.go "
    "internal/licenses/check.go app/docs/views.py src/site/index.ts site/app.py pkg/NOTICE.go",
    Impact.DEPLOYMENT: "config/manager.yaml charts/site/values.yaml",
    Impact.BUILD: "Makefile hack/tools.go tools/cmd/gen.go .github/workflows/ci.yaml go.mod scripts/release.py",
    Impact.TESTS: "a_test.go docs/a_test.go test/e2e/support.go testdata/a.yaml src/a.test.ts pkg/test_a.py",
    Impact.DOCS: "README.md docs/conf.py website/src/index.js site/config.toml a/config/samples/job.py examples/a.yaml",
}


@pytest.mark.parametrize(("path", "impact"), [(p, impact) for impact, paths in IMPACTS.items() for p in paths.split()])
def test_impact(path, impact):
    assert roles.impact_of(path) is impact


@pytest.mark.parametrize(
    ("role", "held", "not_held"),
    [
        (roles.is_shipped, "config/a.yaml pkg/examples/policy.go", "examples/a.yaml vendor/a/a.go .tekton/a.yaml"),
        (roles.is_fixture, "tests_e2e/a.yaml examples/api/types.go", "config/a.yaml pkg/apis/example/types.go"),
        (roles.is_vendored, "vendor/a a/node_modules/b", "vendor myvendor/a"),
        (roles.is_derived, "go.sum a/uv.lock package-lock.json api/zz_generated.deepcopy.go", "go.mod clock.go"),
        (roles.is_prose, "README.md docs/a.yaml", "config/samples/a.yaml docs/a.go"),
    ],
)
def test_roles(role, held, not_held):
    assert [path for path in f"{held} {not_held}".split() if role(path)] == held.split()
