package task

// AddressLabel holds, in a node's TASK_RUNNING, the host:port under which the
// ResourceManager knows the node.
const AddressLabel = "address"

// HeartbeatLabel holds, in a node's TASK_RUNNING, the interval of its heartbeats, such as
// "1s". With it the executor promises to give each heartbeat, as the time of its health
// report, the time at which it last heard from the NM.
const HeartbeatLabel = "heartbeat"

// UnusedLabel marks the end of a lease under which no container ran. Any other
// lease's end has a label for each container: its ID, and its exit status.
const UnusedLabel = "unused"

// ExcludedLabel has the value "true", and marks the end of a node that the ResourceManager
// has shut out: its host is not in the include list, is in the exclude list, or has been
// decommissioned. No other node can start on that host until the lists change.
const ExcludedLabel = "excluded"

// UpgradableLabel has the value "true" in the TASK_RUNNING of a node or a service whose
// executor takes an Upgrade.
const UpgradableLabel = "upgradable"

// BinaryLabel holds, in a TASK_RUNNING, the Mark of the last Upgrade that the executor has carried out.
const BinaryLabel = "binary"

// FailedUpgradeLabel holds, in a TASK_RUNNING, the Attempt of an Upgrade that has failed. The
// status's message says why. The executor runs on as before.
const FailedUpgradeLabel = "failed-upgrade"
