"""The rules of the `network` check."""

from carrycheck.findings import Rule, Severity

FLOW_BLOCKED = Rule(
    id="flow-blocked",
    check="network",
    severity=Severity.ERROR,
    summary="The NetworkPolicies block a connection that a flow needs.",
    remedy="Add the policy shown, or add its rule to one that selects the pod.",
)
FLOW_OPEN = Rule(
    id="flow-open",
    check="network",
    severity=Severity.ERROR,
    summary="The NetworkPolicies allow a connection that a flow expects to be denied.",
    remedy="Narrow the rule that allows it, or isolate the pod with a policy that selects it.",
)
FLOW_UNDECIDED = Rule(
    id="flow-undecided",
    check="network",
    severity=Severity.WARNING,
    summary="The verdict on a flow rests on the network plugin, or on a value that is known only at run time.",
    remedy="Give what is missing in the flow file (`go-values`, an `address`, a pod), or allow it by selectors.",
)
CONNECTION_BLOCKED = Rule(
    id="connection-blocked",
    check="network",
    severity=Severity.ERROR,
    summary="The base allowed a connection that the head blocks. A warning where that may be the point of the change.",
    remedy="If the product needs the connection, add the policy shown. Otherwise waive this.",
)
POLICY_LOST = Rule(
    id="policy-lost",
    check="network",
    severity=Severity.ERROR,
    summary="A NetworkPolicy of the fork, or a rule that the fork added to one, is gone.",
    remedy="Restore it from the base, or waive this if it was meant to go.",
)
DEFAULT_DENY_ADDED = Rule(
    id="default-deny-added",
    check="network",
    severity=Severity.WARNING,
    summary="A new policy denies all traffic of a namespace by default. An error if it cuts a workload off.",
    remedy="Give each workload a policy, also those created at run time, and pin their traffic as `network` flows.",
)
ENTRANCE_BLOCKED = Rule(
    id="entrance-blocked",
    check="network",
    severity=Severity.ERROR,
    summary="A NetworkPolicy shuts off the pods behind a webhook, APIService, Route, Ingress or monitor.",
    remedy="Allow ingress on the port behind the Service, as in the policy shown.",
)
PORT_GONE = Rule(
    id="port-gone",
    check="network",
    severity=Severity.WARNING,
    summary="A monitor, webhook, APIService, Route or Ingress names a port that its Service or its pods do not have.",
    remedy="Name the port as it is now, or restore it.",
)
RULES = (
    FLOW_BLOCKED,
    FLOW_OPEN,
    FLOW_UNDECIDED,
    CONNECTION_BLOCKED,
    POLICY_LOST,
    DEFAULT_DENY_ADDED,
    ENTRANCE_BLOCKED,
    PORT_GONE,
)
