package kubeapi

// Name is the value of NameLabel.
const Name = "bobbin"

// These are the labels of Bobbin's objects. The chart's selectors and its admission policy name them too.
const (
	NameLabel = "app.kubernetes.io/name"
	// InstanceLabel is the config's frameworkName.
	InstanceLabel = "app.kubernetes.io/instance"
	// ComponentLabel is node, service, claim or fence on a pod, store on a ConfigMap, and record on a Lease.
	ComponentLabel = "app.kubernetes.io/component"
	// IdleLabel is "true" on the pod of a node whose end would cost no job anything. Its executor sets it.
	IdleLabel = "bobbin/idle"
)

// These are annotations.
const (
	// OrdersKey has what the scheduler notes on a node's pod, and ReportKey what its executor does.
	OrdersKey = "bobbin/orders"
	ReportKey = "bobbin/report"
	// PortsKey, on a Node, has the range of ports from which nodes take theirs, such as "28000-28999".
	PortsKey = "bobbin/ports"
)

// Labels returns those of one component of the Bobbin with that name.
func Labels(instance, component string) map[string]string {
	return map[string]string{NameLabel: Name, InstanceLabel: instance, ComponentLabel: component}
}
