package task

// AddressLabel holds, in a node's TASK_RUNNING, the host:port under which the
// ResourceManager knows the node.
const AddressLabel = "address"

// UnusedLabel marks the end of a lease under which no container ran. Any other
// lease's end has a label for each container: its ID, and its exit status.
const UnusedLabel = "unused"
