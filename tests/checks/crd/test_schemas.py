import pytest

from tests.checks.crd.samples import crd, fields, version

S, N, OBJ = "type: string", "type: integer", "type: object"
EITHER = "x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]"
KEEPS = "x-kubernetes-preserve-unknown-fields: true"
FREE = "type: object, x-kubernetes-preserve-unknown-fields: true"
A = "type: object, properties: {a: {type: string}}"
AB = "type: object, properties: {a: {type: string}, b: {type: string}}"
NULLABLE = "type: object, required: [a], properties: {a: {type: string, nullable: true}}"
LIST = f"type: array, items: {{{AB}, required: [a, b]}}"
KEYED = f"{LIST}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys:"


def cel(schema, *rules):
    return f"{schema}, x-kubernetes-validations: [" + ", ".join(f'{{rule: "{rule}"}}' for rule in rules) + "]"


def union(*members):
    return fields(kind=f"{{{S}, enum: [{', '.join(members)}]}}", **dict.fromkeys(members, f"{{{S}}}"))[1:-1]


BREAKING = [
    (S, N, "error type-changed"),
    (EITHER, N, "error type-changed"),
    ("x-kubernetes-preserve-unknown-fields: true", S, "error type-changed"),
    (S, f"{S}, enum: [a]", "error enum-narrowed"),
    (f"{S}, enum: [a, b]", f"{S}, enum: [a, c]", "error enum-narrowed"),
    (S, f"{S}, default: a", "warning default-changed"),
    (f"{S}, default: a", f"{S}, default: b", "error default-changed"),
    (f"{S}, default: a", S, "error default-changed"),
    (f"{S}, default: v1.28.2", f"{S}, default: v1.29.0-rc.1", "warning default-changed"),
    (f"{S}, default: 10.0.0.1", f"{S}, default: 10.0.0.2", "error default-changed"),
    (f"{N}, default: 0", N, "warning default-changed"),
    (N, f"{N}, minimum: 0", "error limit-tightened"),
    (f"{N}, maximum: 5", f"{N}, maximum: 4", "error limit-tightened"),
    ("type: number, minimum: 1", "type: number, minimum: 1, exclusiveMinimum: true", "error limit-tightened"),
    (S, f"{S}, minLength: 1", "error limit-tightened"),
    (f"{S}, maxLength: 9", f"{S}, maxLength: 0", "error limit-tightened"),
    (LIST, f"{LIST}, maxItems: 3", "error limit-tightened"),
    (AB, f"{AB}, minProperties: 1", "error limit-tightened"),
    (f"{N}, multipleOf: 2", f"{N}, multipleOf: 4", "error limit-tightened"),
    (S, f"{S}, pattern: '^a'", "error pattern-changed"),
    (f"{S}, pattern: '^[a-z0-9]+$'", f"{S}, pattern: '^[a-z]+$'", "error pattern-changed"),
    (f"{S}, pattern: '^a$'", f"{S}, pattern: '^\\pL$'", "warning pattern-changed"),
    (f"{S}, nullable: true", S, "error nullable-removed"),
    (f"{N}, format: int64", f"{N}, format: int32", "error format-changed"),
    (S, f"{S}, format: date-time", "error format-changed"),
    (S, f"{S}, format: colour", "warning format-changed"),
    (FREE, OBJ, "error unknown-fields-pruned"),
    (f"{OBJ}, additionalProperties: {{{S}}}", A, "error unknown-fields-pruned"),
    (f"{OBJ}, additionalProperties: {{{S}}}", f"{OBJ}, additionalProperties: {{{N}}}", "error type-changed"),
    (A, f"{OBJ}, additionalProperties: {{{N}}}", "error type-changed"),
    (FREE, f"{FREE}, properties: {{a: {{{A}}}}}", "warning unknown-fields-pruned"),
    (LIST, f"{KEYED} [a]", "warning merge-changed"),
    (f"{KEYED} [a, b]", f"{KEYED} [a]", "error merge-changed"),
    (A, f"{A}, x-kubernetes-map-type: atomic", "warning merge-changed"),
    (N, cel(N, "self == oldSelf"), "error validation-tightened"),
    (cel(N, "self > 0"), cel(N, "self > 1"), "warning validation-tightened"),
    (A, cel(AB, "has(self.b)"), "error validation-tightened"),
    (union("a"), cel(union("a", "b"), "self.kind != 'b' || has(self.b)"), "warning validation-tightened"),
    (A, cel(AB, "self.b != ''"), "error validation-tightened"),
    (cel(N, "self == oldSelf && self > 0"), cel(N, "self == oldSelf", "self > 0"), "warning validation-tightened"),
    (NULLABLE, cel(NULLABLE, "has(self.a)"), "error validation-tightened"),
    (cel(N, "self > 1 || self < 0"), cel(N, "self > 1"), "warning validation-tightened"),
    (AB, f"{AB}, oneOf: [{{required: [a]}}, {{required: [b]}}]", "error validation-tightened"),
    (
        f"{AB}, anyOf: [{{required: [a]}}, {{required: [b]}}]",
        f"{AB}, anyOf: [{{required: [a]}}]",
        "error validation-tightened",
    ),
    (AB, f"{AB}, allOf: [{{required: [a]}}]", "error validation-tightened"),
    (AB, f"{AB}, not: {{required: [a]}}", "error validation-tightened"),
    (S, f"{S}, x-tomorrow: 1", "warning keyword-changed"),
    (N, f"{N}, maximum: '5'", "error not-installable"),
    (AB, A, "error field-removed"),
    (A, f"{A}, required: [a]", "error field-required"),
    (A, f"{AB}, required: [b]", "error field-required"),
    (A, f"{OBJ}, required: [b], properties: {{a: {{{S}}}, b: {{{S}, default: x}}}}", "warning field-required"),
    (f"{KEYED} [a]", f"{KEYED} [a]".replace("required: [a, b]", "required: [b]"), "error not-installable"),
    (f"{S}, default: a", f"{S}, default: a, uniqueItems: true", "error not-installable, warning keyword-changed"),
    (FREE, f"{OBJ}, additionalProperties: true", "error unknown-fields-pruned"),
    (f"{OBJ}, additionalProperties: {{{A}}}", f"{OBJ}, additionalProperties: true", "error unknown-fields-pruned"),
    (f"{LIST}, {KEEPS}", LIST, "error unknown-fields-pruned"),
    (S, f"{S}, format: float", "warning format-changed"),
    (f"{A}, {KEEPS}", cel(f"{AB}, {KEEPS}", "!has(self.b)"), "error validation-tightened"),
    (A, cel(AB, "!has(self.b) || true ? self.a == 'x' : false ? true : false"), "warning validation-tightened"),
    (
        f"type: array, items: {{{union('a')}}}",
        cel(f"type: array, items: {{{union('a', 'b')}}}", "self.filter(x, x.kind == 'b').size() < 2"),
        "error not-installable, warning validation-tightened",
    ),
    (union("a", "b"), cel(union("a", "b"), "self.kind != 'b'"), "error validation-tightened"),
    (f"{S}, default: 1m", f"{S}, default: 1ms", "error default-changed"),
    (A, cel(AB, "[has(self.a), has(self.b)].exists_one(x, x)"), "warning validation-tightened"),
    (AB, cel(AB, "[has(self.a), has(self.b)].filter(x, x == true).size() <= 1"), "error validation-tightened"),
]
HARMLESS = [
    (f"{union('a')}, required: [kind]", cel(f"{union('a', 'b')}, required: [kind]", "self.kind != 'b' || has(self.b)")),
    (cel(S, "self != 'a'"), cel(S, "self != r'''a'''")),
    (cel(N, "self == oldSelf", "self > 0"), cel(N, "self == oldSelf && self > 0")),
    (f"{S}, default: 1.5h", f"{S}, default: 1h30m0s"),
    (f"{A}, required: [a]", cel(AB, "has(self.a) != has(self.b)")),
    (A, cel(AB, "[has(self.a), has(self.b)].filter(x, x == true).size() <= 1")),
    (cel(A, "[has(self.a)].exists_one(x, x)"), cel(AB, "[has(self.b), has(self.a)].filter(y, y).size() == 1")),
    (union("a"), cel(union("a", "b"), "has(self.kind) && self.kind == 'b' ? has(self.b) : !has(self.b)")),
    (f"{OBJ}, additionalProperties: {{{S}}}", f"{OBJ}, additionalProperties: true"),
    (f"type: array, {KEEPS}, items: {{{AB}}}", f"type: array, {KEEPS}, items: {{{A}}}"),
    (f"type: array, {KEEPS}, items: {{{A}}}", f"type: array, items: {{{A}, {KEEPS}}}"),
    (A, cel(AB.replace("b:", "b-c:"), "!has(self.b__dash__c)")),
    (cel(N, "self > 0"), cel(N, "self > 0 // It's a count.")),
    (A, cel(AB, "has(self.b) ? false : has(self.b) ? false : true")),
    (S, f"{S}, description: Words., title: T"),
    (N, EITHER),
    (N, "type: number"),
    (f"{S}, enum: [a, b]", f"{S}, enum: [c, b, a]"),
    (f"{S}, enum: [a]", S),
    (f"{S}, enum: [ab, c-d]", f"{S}, enum: [ab, c-d], minLength: 1, maxLength: 3, pattern: '^[a-z-]+$'"),
    (f"{N}, maximum: 5, exclusiveMaximum: true", f"{N}, maximum: 4"),
    (f"{N}, format: int32", f"{N}, format: int32, maximum: 2147483647"),
    (f"{N}, format: int32", f"{N}, format: int64"),
    (f"{N}, minimum: 1, maximum: 5", f"{N}, minimum: 0"),
    (f"{N}, default: 1", f"{N}, default: 1.0"),
    (S, f"{S}, minLength: 0, nullable: true"),
    (f"{N}, multipleOf: 4", f"{N}, multipleOf: 2"),
    (f"{S}, pattern: '^[a-z]{{1,9}}$'", f"{S}, pattern: '^[a-z][-a-z0-9]*$'"),
    (f"{S}, pattern: '^a'", S),
    (LIST, f"{LIST}, x-kubernetes-list-type: atomic"),
    (f"{KEYED} [a, b]", f"{KEYED} [b, a]"),
    (AB, FREE),
    (AB, f"{OBJ}, additionalProperties: {{{S}}}"),
    (f"{AB}, required: [a, b]", f"{AB}, required: [b]"),
    (A, f"{OBJ}, properties: {{a: {{{S}}}, tls: {{{A}, required: [a]}}}}"),
    (cel(N, "self>0", "self < 9"), cel(N, "(self < 9)", "self > 0")),
    (cel(N, "self > 0 && self < 9"), cel(N, "self < 9")),
    (cel(N, "self > 9"), cel(N, "self == 0 || self > 9")),
    (cel(S, "self in ['a']"), cel(S, "self in ['b', 'a']")),
    (A, cel(AB, "!(has(self.a) && has(self.b))")),
    (A, cel(AB, "has(self.b) ? self.a == 'x' : true")),
    (f"{A}, oneOf: [{{required: [a]}}]", f"{AB}, oneOf: [{{required: [b]}}, {{required: [a]}}]"),
    (f"{AB}, anyOf: [{{required: [a]}}]", f"{AB}, anyOf: [{{required: [a]}}, {{required: [b]}}]"),
    (f"{AB}, not: {{required: [a]}}", AB),
]


def with_field(schema, name="v1"):
    return crd(version(name, fields(size=f"{{{schema}}}")))


@pytest.mark.parametrize(("old", "new", "expected"), [*BREAKING, *((old, new, "") for old, new in HARMLESS)])
def test_a_changed_field(compare, old, new, expected):
    found = [f for f in compare(with_field(old), with_field(new)) if f.severity != "note"]
    assert ", ".join(f"{f.severity} {f.rule.removeprefix('crd-')}" for f in found) == expected


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ("type: int", "unknown type"),
        (f"{S}, x-kubernetes-list-type: atomic", "is no array"),
        (f"{LIST}, x-kubernetes-map-type: atomic", "is no object"),
        (f"{LIST}, x-kubernetes-list-type: set", "not atomic"),
        (f"{LIST}, x-kubernetes-list-map-keys: [a]", "no list of type map"),
        (f"{KEYED} [a]".replace("a: {type: string}", "a: {type: object}"), "no scalar"),
        (f"type: array, x-kubernetes-list-type: set, items: {{{S}, nullable: true}}", "may be null"),
        (f"{OBJ}, x-kubernetes-preserve-unknown-fields: false", "only be true"),
        (f"{OBJ}, x-kubernetes-embedded-resource: true", "neither lists nor keeps"),
        (f"{N}, default: '1'", "no integer"),
        (f"{S}, pattern: '^(?!kube-).*'", "a lookaround"),
        (f"type: array, items: {{{cel(N, 'self == oldSelf')}}}", "not of type map"),
        (f"{N}, minimum: 1, default: 0", "breaks its minimum"),
        (f"{S}, maxLength: 1, default: ab", "breaks its maxLength"),
        (f"{S}, pattern: '^a', default: b", "does not match its pattern"),
        (f"{A}, required: [a], default: {{}}", "lacks the required a"),
        (f"{A}, default: {{a: 1}}", "whose a is no string"),
        (f"{A}, default: {{z: x}}", "unknown field z"),
        (f"{LIST}, x-kubernetes-list-type: Set", "none of atomic, set, map"),
        (cel(A, "has(self.z)"), "names the field z"),
        (cel(f"{LIST}, maxItems: 3", "self.all(x, has(x.z))"), "names the field z"),
        (cel(A, "has(self.a"), "ends too early"),
        (cel(LIST, "self.all(x, self.exists_one(y, y.a == x.a))"), "over 100 times the budget"),
        (f"{S}, x-kubernetes-validations: [{{rule: 'true', optionalOldSelf: true}}]", "does not use oldSelf"),
    ],
)
def test_a_new_field_that_the_api_server_refuses(compare, schema, words):
    [finding] = compare(crd(version(spec=f"{{{OBJ}}}")), with_field(schema))
    assert (finding.severity, finding.rule) == ("error", "crd-not-installable")
    assert words in finding.message


def test_a_transition_rule_needs_its_list_to_stay_a_map(compare):
    keyed = f"{KEYED} [a]".replace("b: {type: string}", f"b: {{{cel(N, 'self == oldSelf')}}}")
    assert compare(crd(version(spec=f"{{{OBJ}}}")), with_field(keyed)) == ()
    findings = compare(with_field(keyed), with_field(keyed.partition(", x-kubernetes-list-type")[0]))
    assert [finding.rule for finding in findings] == ["crd-not-installable", "crd-merge-changed"]


def test_a_limit_that_goes_can_put_an_old_rule_over_the_budget(compare):
    items = f"items: {{{cel(S, 'self.contains(self)')}, maxLength: 99}}"
    limited = with_field(f"type: array, maxItems: 9, {items}")
    assert compare(crd(version(spec=f"{{{OBJ}}}")), limited) == ()
    [finding] = compare(limited, with_field(f"type: array, {items}"))
    assert (finding.rule, finding.symbol) == ("crd-not-installable", ".spec.size[*]")


def test_a_backslash_in_a_raw_string_hides_no_clause(compare):
    rule = r"self != r'\\' && self != 'a://b'"
    [finding] = compare(with_field(cel(S, rule)), with_field(cel(S, f"{rule} && self != 'c'")))
    assert finding.rule == "crd-validation-tightened"


def test_a_new_field_in_a_free_form_status_is_harmless(compare):
    old, new = (crd(version(spec=f"{{{FREE}{more}}}")) for more in ("", f", properties: {{a: {{{A}}}}}"))
    assert compare(*(text.replace("          spec:", "          status:") for text in (old, new))) == ()


def test_in_an_alpha_version_a_break_is_a_warning(compare):
    [finding] = compare(with_field(S, "v1alpha1"), with_field(N, "v1alpha1"))
    assert (finding.severity, finding.symbol, finding.old, finding.new) == (
        "warning",
        ".spec.size",
        "string",
        "integer",
    )


def test_a_stricter_pattern_comes_with_an_example(compare):
    [finding] = compare(with_field(f"{S}, pattern: '^[a-c]{{2}}$'"), with_field(f"{S}, pattern: '^[ab]+$'"))
    assert 'such as "ac"' in finding.message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            fields(retryPolicy=f"{{{S}}}"),
            fields(retryStrategy=f"{{{A}}}"),
            "replaced by retryStrategy (string to object)",
        ),
        (fields(tls=f"{{{AB}}}"), fields(security=f"{{{AB}}}"), "renamed to security"),
        (fields(size=f"{{{S}}}"), fields(sizes=f"{{{S}}}")[:-1] + ", required: [sizes]}", "renamed to sizes"),
        (fields(size=f"{{{S}}}"), fields(owner=f"{{{S}}}"), "is gone, so"),
    ],
)
def test_a_removed_field_and_its_successor_are_one_finding(compare, old, new, words):
    [finding] = compare(crd(version(spec=old)), crd(version(spec=new)))
    assert words in finding.message


def test_a_change_to_an_embedded_type_is_grouped(compare):
    def spec(pod):
        return crd(version(spec=fields(head=f"{{{pod}}}", workers=f"{{type: array, items: {{{pod}}}}}")))

    [finding] = compare(spec(AB), spec(A))
    assert finding.symbol == ".spec.head.b"
    assert finding.evidence == ("also .spec.workers[*].b of Pump v1",)


def test_fields_of_one_name_in_different_types_are_not_grouped(compare):
    old = fields(one=f"{{{AB}}}", two=fields(b=f"{{{S}}}", c=f"{{{S}}}"))
    new = fields(one=f"{{{A}}}", two=fields(c=f"{{{S}}}"))
    assert [f.symbol for f in compare(crd(version(spec=old)), crd(version(spec=new)))] == [".spec.one.b", ".spec.two.b"]
