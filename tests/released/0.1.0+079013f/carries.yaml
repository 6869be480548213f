version: 1
upstream: {url: https://git.example/upstream}
build-tags: [product]
x-where: &manifest config/manager.yaml
carries:
  - id: every-kind
    why: It names each kind of requirement once.
    owner: "@example/platform"
    require:
      - {call: auth.Inject, in: Builder.build, reachable-from: main, with: [$_, auth.Strict, $$$]}
      - {gate: auth.Ready, in: Builder.build, before: newPod}
      - {test: TestAuth, in: test/, tags: [e2e]}
      - symbol: Options.Proxy
      - pattern: "tls.Config{MinVersion: tls.VersionTLS12}"
      - {policy: buildPolicy, allows-egress: [dns, kube-api, "db:5432"]}
      - file: Dockerfile.product
      - {line: bin/, in: .gitignore}
      - {yaml: ".spec.containers[name=manager].args", in: *manifest, where: {kind: Pod}, contains: --secure}
      - {yaml: .spec.replicas, in: *manifest, equals: 2}
      - absent: {call: telemetry.Send}
waivers:
  - {rule: crd-field-removed, match: .spec.policy, path: config/*, reason: It was never enabled., until: 2099-06-30}
  - {id: 3f2a91c08d7e, reason: Upstream has its own fix.}
  - {rule: carry-lost, match: buildPod, path: pod.go, reason: No label., facts: [475f931314, 9c2367d373]}
ignore: [docs/, "!docs/install.md"]
rules: {flow-undecided: error, waiver-unused: "off"}
companions: {pipelines: .}
network:
  sources: [config, {path: config, namespace: shop}]
  pods: {web: {labels: {app: web}}}
  assume-default-deny: [egress]
  flows: [{id: names, from: web, to: dns}]
