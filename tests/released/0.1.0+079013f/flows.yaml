namespace: shop
namespaces: {shop: {team: sales}}
pods:
  web: {labels: {app: web}}
  db: {namespace: shop, labels: {app: db}, ports: {sql: 5432, stats: 8125/UDP}, host-network: false}
platform: openshift
assume-default-deny: [ingress]
go-values: {instance.Namespace: shop}
dns: {namespace: names, labels: {app: dns}, port: 53}
kube-api: {address: 192.0.2.1, port: 443}
flows:
  - {id: query, from: web, to: db, port: sql}
  - {id: shut, from: db, to: 203.0.113.9, port: 5432, protocol: TCP, expect: deny}
