"""Random Kubernetes manifests. Two sets are the same if the cluster would get the same objects from them.

An edit takes a `Random` and the objects, and gives a function that changes them in place. It finds its place by
keys that begin with `_` and are never written, so that it fits them after another edit too.
"""

import json
from collections import defaultdict
from copy import deepcopy
from itertools import product

import yaml

_WORDS = "cache proxy audit relay quota token mirror ledger beacon broker signer warden courier keeper".split()  # noqa: SIM905
_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete")
_UNORDERED = ("containers", "env", "volumes", "volumeMounts", "ports", "tolerations", "args")


def _word(random):
    return "-".join(random.sample(_WORDS, 2))


def _entry(random, kind):
    name, number = _word(random), random.randint(2, 90)
    if kind == "args":
        return f"--{name}={random.choice([number, 'true', _word(random)])}"
    entries = {
        "env": lambda: {"name": name.upper().replace("-", "_"), "value": _word(random)},
        "volumes": lambda: {"name": name, "secret": {"secretName": _word(random)}},
        "volumeMounts": lambda: {"name": name, "mountPath": f"/etc/{name}", "readOnly": True},
        "ports": lambda: {"name": name, "containerPort": 8000 + number, "protocol": "TCP"},
        "tolerations": lambda: {"key": f"example.com/{name}", "operator": "Exists", "effect": "NoSchedule"},
        "rules": lambda: {"apiGroups": [""], "resources": _some(random, None), "verbs": random.sample(_VERBS, 3)},
        "containers": lambda: {
            "name": name,
            "image": f"example.com/{name}:v1.{number}.0",
            **{each: _some(random, each) for each in ("args", "env", "ports", "volumeMounts")},
            "resources": {"_id": random.random(), "limits": {"_id": random.random(), "memory": f"{number}Mi"}},
            "securityContext": {"_id": random.random(), "runAsNonRoot": True, "runAsUser": 1000 + number},
        },
    }
    return {"_id": random.random(), **entries[kind]()}


def _some(random, kind):
    return [_entry(random, kind) if kind else _word(random) for _ in range(random.randint(1, 3))]


def objects(random):
    def one(version, kind, **rest):
        metadata = {"name": _word(random), "labels": {"_id": random.random(), "app": _word(random)}}
        return {
            "_id": random.random(),
            "_file": "all",
            "apiVersion": version,
            "kind": kind,
            "metadata": metadata,
        } | rest

    def pod():
        return {
            "_id": random.random(),
            **{each: _some(random, each) for each in ("containers", "volumes", "tolerations")},
        }

    return [
        *(one("apps/v1", "Deployment", spec={"template": {"spec": pod()}}) for _ in range(random.randint(1, 2))),
        one("rbac.authorization.k8s.io/v1", "ClusterRole", rules=_some(random, "rules")),
    ]


def _mappings(value):
    if isinstance(value, dict):
        yield from [value] * ("_id" in value)
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _mappings(each)


def _at(random, found, fits, change):
    """`change` gets a mapping, one of its keys and a `Random` that is the same each time."""
    places = [(each["_id"], key) for each in _mappings(found) for key in each if key[0] != "_" and fits(key, each[key])]
    (mark, key), seed = random.choice(places), random.random()
    return lambda found: change(*(x for x in _mappings(found) if x["_id"] == mark), key, type(random)(seed))


def _is_list(key, value):
    return key in (*_UNORDERED, "rules")


def add_entry(random, found):
    def change(owner, key, random):
        owner[key].insert(random.choice([0, 1, len(owner[key])]), _entry(random, key))

    return _at(random, found, _is_list, change)


def drop_entry(random, found):
    def mark(entry):
        return entry["_id"] if isinstance(entry, dict) else entry.partition("=")[0]

    def change(owner, key, _):
        owner[key].remove(min((each for each in owner[key] if mark(each) in known), key=mark))

    known = {mark(x) for each in _mappings(found) for key in each if _is_list(key, None) for x in each[key]}
    return _at(random, found, lambda key, value: _is_list(key, value) and value[1:], change)


def set_value(random, found):
    def change(owner, key, random):
        was = owner[key]
        owner[key] = not was if was is True else was + 100 if isinstance(was, int) else f"{_word(random)}/{was}"

    keys = ("image", "value", "mountPath", "readOnly", "containerPort", "runAsNonRoot", "runAsUser", "app")
    return _at(random, found, lambda key, _: key in keys, change)


def set_flag(random, found):
    def change(owner, key, random):
        at = owner[key].index(min(owner[key]))
        owner[key][at] = f"{owner[key][at].partition('=')[0]}={_word(random)}"

    return _at(random, found, lambda key, _: key == "args", change)


def add_key(random, found):
    def change(owner, key, random):
        owner[_word(random)] = _word(random)

    return _at(random, found, lambda key, _: key in ("app", "memory", "runAsUser", "image", "volumes"), change)


def add_verb(random, found):
    def change(owner, key, random):
        owner[key].append(random.choice([each for each in _VERBS if each not in owner[key]]))

    return _at(random, found, lambda key, _: key == "verbs", change)


def drop_verb(random, found):
    return _at(random, found, lambda key, _: key == "verbs", lambda owner, key, _: owner[key].remove(min(owner[key])))


def reorder_entries(random, found):
    return _at(random, found, lambda key, value: _is_list(key, value) and value[1:], lambda x, key, _: x[key].reverse())


def rename_entry(random, found):
    return _at(random, found, lambda key, _: key == "image", lambda owner, _, random: owner.update(name=_word(random)))


def rename_object(random, found):
    return _at(
        random, found, lambda key, _: key == "metadata", lambda x, key, random: x[key].update(name=_word(random))
    )


def change_kind(random, found):
    return _at(random, found, lambda _, value: value == "Deployment", lambda x, key, _: x.update(kind="StatefulSet"))


def split_rule(random, found):
    def change(owner, key, _):
        rule = min((each for each in owner[key] if each["resources"][1:]), key=lambda each: each["_id"])
        owner[key].append(deepcopy(rule) | {"_id": 2, "resources": [rule["resources"].pop()]})

    return _at(random, found, lambda key, _: key == "rules", change)


def move_object(random, found):
    return _at(random, found, lambda key, _: key == "kind", lambda x, _, random: x.update(_file=_word(random)))


def reorder_objects(random, found):
    return list.reverse


def restyle(random, found):
    style = random.choice(["_sorted", "_indented", "_flow"])
    return lambda found: [each.update({style: True}) for each in found]


CARRIES = (add_entry, add_entry, drop_entry, set_value, set_value, set_flag, add_key, add_verb, drop_verb)
REFACTORINGS = (
    *(add_entry, drop_entry, set_value, add_key, reorder_entries, reorder_entries, rename_entry, rename_object),
    *(change_kind, split_rule, move_object, reorder_objects, restyle, restyle),
)


class _Indenting(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items() if key[0] != "_"}
    return list(map(_plain, value)) if isinstance(value, list) else value


def files(found):
    texts = defaultdict(list)
    for each in found:
        dumper, flow = _Indenting if "_indented" in each else yaml.SafeDumper, None if "_flow" in each else False
        text = yaml.dump(_plain(each), Dumper=dumper, sort_keys="_sorted" in each, default_flow_style=flow, width=200)
        texts[f"deploy/{each['_file']}.yaml"].append(text)
    return {path: "---\n".join(each) for path, each in texts.items()}


def _meaning(value, key=""):
    if key == "rules":
        return sorted({each for rule in value for each in product(rule["resources"], rule["verbs"])})
    if isinstance(value, dict):
        return {key: _meaning(each, key) for key, each in sorted(value.items())}
    return sorted(map(_meaning, value), key=json.dumps) if isinstance(value, list) else value


def meaning(files):
    """None if they are broken."""
    try:
        return json.dumps(_meaning([each for text in files.values() for each in yaml.safe_load_all(text) if each]))
    except (yaml.YAMLError, KeyError, TypeError):
        return None


def edited(found, *edits):
    found = deepcopy(found)
    for edit in edits:
        edit(found)
    return found
