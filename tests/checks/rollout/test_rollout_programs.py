import pytest

MAIN = "cmd/operator/main.go"
PORT = 'flag.IntVar(&port, "port", 80, "Where to listen.")'
DEBUG = 'flag.BoolVar(&debug, "debug", false, "Say more.")'


def program(*statements, declared=""):
    body = "".join(f"\t{each}\n" for each in statements)
    return {MAIN: f'package main\n\nimport "flag"\n\n{declared}\nfunc main() {{\n{body}}}\n'}


def gates(**specs):
    names = "".join(f'\t{name} featuregate.Feature = "{name}"\n' for name in specs)
    rows = "".join(f"\t{name}: {{{spec}}},\n" for name, spec in specs.items())
    table = f"var all = map[featuregate.Feature]featuregate.FeatureSpec{{\n{rows}}}\n"
    return {"pkg/features/features.go": f"package features\n\nconst (\n{names})\n\n{table}"}


def deployment(image, *arguments):
    listed = "".join(f"    - {each}\n" for each in arguments)
    return {
        "config/ours.yaml": f"spec:\n  containers:\n  - name: main\n    image: acme/{image}:v1\n    args:\n{listed}"
    }


def options(port):
    text = f"package main\n\nfunc NewOptions() *Options {{\n\treturn &Options{{\n\t\tPort: {port},\n\t}}\n}}\n"
    return {"cmd/operator/defaults.go": text}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (program(PORT, DEBUG), program(DEBUG), "The flag --port is gone."),
        (program(PORT, DEBUG), program(f"// {PORT}"), "The flags --port and --debug are gone."),
        (program(PORT), program(PORT.replace('"port"', '"listen"')), "The flag --port is now --listen."),
        (program(PORT), {MAIN: None, "main.go": "package main\n"}, "The flag --port is gone, with all of cmd."),
        (program(PORT), program(PORT.replace("80", "443")), "--port now defaults to 443 instead of 80."),
        (
            program(PORT.replace("80", "usual"), declared="const usual = 80\n"),
            program(PORT.replace("80", "usual"), declared="const usual = 81\n"),
            "--port now defaults to 81 instead of 80.",
        ),
        (
            program('fs.IntVar(&o.Port, "port", o.Port, "")') | options(80),
            options(81),
            "--port now defaults to 81 instead of 80.",
        ),
        (
            program('kingpin.Flag("mode", "How.").Default("a").String()'),
            program('kingpin.Flag("mode", "How.").\n\t\tDefault("b").String()'),
            '--mode now defaults to "b" instead of "a".',
        ),
        (program('a := os.Getenv("ZONE")'), program(), "The environment variable ZONE is no longer read."),
    ],
)
def test_what_starts_a_program_otherwise(news, old, new, expected):
    assert [(severity, message) for severity, _, message in news(old, new)] == [("warning", expected)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PORT, PORT.replace("Where", "On which port")),
        (PORT, f"{PORT}\n\t{DEBUG}"),
        (PORT, 'port := flag.String("port", "80", "")'),
        ('flag.Duration("wait", time.Minute, "")', 'flag.Duration("wait", 60*time.Second, "")'),
        ('fs.StringVar(&o.name, "name", o.name, "")', 'fs.StringVar(&o.name, "name", "", "")'),
        ('fs.StringToString("tags", nil, "")', 'fs.StringToString("tags", make(map[string]string), "")'),
        ('a := os.Getenv("ZONE")', 'a := envOr("ZONE", "east")'),
    ],
)
def test_the_same_behaviour_is_no_news(news, old, new):
    assert news(program(old), program(new)) == []


def test_a_flag_that_moved_is_no_news(news):
    assert news(program(PORT), program() | {"pkg/options/options.go": program(PORT)[MAIN]}) == []


def test_flags_that_programs_now_share_are_no_news(news):
    other = "cmd/agent/main.go"
    user = 'package main\n\nimport "example.com/app/common"\n\nfunc main() {\n\tcommon.InitFlags()\n}\n'
    old = program(PORT) | {other: program(PORT)[MAIN]}
    assert news(old, {MAIN: user, other: user, "common/flags.go": program(PORT)[MAIN]}) == []


def test_gates(news):
    on, off = "Default: true", "Default: false"
    old = gates(Flips=off, Stays=on, Locks=on, Goes=off)
    new = gates(
        Flips=on, Stays=f"{on}, PreRelease: featuregate.GA", Locks=f"{on}, LockToDefault: true", Hot=on, Cold=off
    )
    assert [message.removeprefix("The feature gate ") for _, _, message in news(old, new)] == [
        "Flips is now on by default. It was off.",
        "Locks is now locked on, and a program that is told otherwise will not start.",
        "Hot is new, and on by default.",
        "Goes is gone. It was off by default.",
    ]


@pytest.mark.parametrize(
    ("carried", "errors"),
    [
        (deployment("operator", "--port=80"), 1),
        (deployment("operator", "--feature-gates=Kept=true,Goes=false"), 1),
        (deployment("operator", "--port-name=web", "--feature-gates=GoesOn=true"), 0),
        (deployment("operator", "--debug # not --port"), 0),
        (deployment("proxy", "--port=80", "--upstream=x"), 0),
    ],
)
def test_only_a_manifest_that_passes_what_is_gone_is_an_error(news, carried, errors):
    old, new = program(PORT, DEBUG) | gates(Kept="", Goes=""), program(DEBUG) | gates(Kept="")
    found = [rule for severity, rule, _ in news(old, new, carried) if severity == "error"]
    assert found == ["removed-option-passed"] * errors


@pytest.mark.parametrize(("version", "expected"), [("1.25", ["note"]), ("1.23", ["warning"]), ("1.24", [])])
def test_the_go_version(news, version, expected):
    found = news({"go.mod": "module a\n\ngo 1.24\n"}, {"go.mod": f"module b\n\ngo {version}\n"})
    assert [severity for severity, _, _ in found] == expected


def test_a_library_that_is_handed_the_flags_may_stand_in_for_one(news):
    new = program(DEBUG, "shared.AddServingOptions(flag.CommandLine, &options)")
    [(severity, _, message)] = news(program(PORT, DEBUG), new, deployment("operator", "--port=80"))
    assert severity == "warning" and message.endswith("so a library may stand in.")


@pytest.mark.parametrize(("value", "errors"), [("false", 1), ("true", 0)])
def test_a_manifest_that_contradicts_a_locked_gate(news, value, errors):
    old, new = gates(Fast="Default: true"), gates(Fast="Default: true, LockToDefault: true")
    found = news(old, new, deployment("operator", f"--feature-gates=Fast={value}"))
    assert [rule for severity, rule, _ in found if severity == "error"] == ["removed-option-passed"] * errors
