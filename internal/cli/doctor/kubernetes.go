package doctor

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// oldestKubernetes is the first release in which Bobbin has been tried with resizes in place.
const oldestKubernetes = "1.34"

// askKubernetes returns the API server as a master, and the machines as its agents.
func askKubernetes(ctx context.Context, config *conf.Config) (m master) {
	if m.kubernetes, m.err = kubernetes.Inspect(ctx, config); m.err != nil {
		return m
	}
	m.leader, m.version = m.kubernetes.Server, m.kubernetes.Version
	names := slices.Sorted(maps.Keys(config.Executors))
	machines, refusals := make([]answer[[]kubernetes.Machine], len(names)), make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { machines[i] = ask(kubernetes.Machines(ctx, config, config.Executors[name])) })
		all.Go(func() { refusals[i] = kubernetes.CheckPod(ctx, config, config.Executors[name]) })
	}
	all.Wait()

	m.pods = map[string]error{}
	agents := map[string]agent{}
	for i, name := range names {
		if m.pods[name] = refusals[i]; machines[i].err != nil {
			m.agents.err = machines[i].err
		}
		for _, machine := range machines[i].value {
			if _, known := agents[machine.Name]; !known {
				agents[machine.Name] = agentOf(machine, config)
			}
			agents[machine.Name].bars[name] = machine.Barred
		}
	}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		if m.agents.err == nil {
			m.agents.value = append(m.agents.value, agents[name])
		}
	}
	return m
}

func agentOf(m kubernetes.Machine, config *conf.Config) agent {
	own, _ := os.Hostname()
	return agent{
		Host: m.Host, version: strings.TrimPrefix(m.Version, "v"), firm: m.Total, ports: []resource.PortRange{m.Ports}, bars: map[string]reason.Reason{},
		// A pod with a network of its own has its own loopback, even on this machine.
		remote: !isLocal(m.Name) && (!config.Kubernetes.HostNetwork || !m.Is(placement.Host{Name: own})),
	}
}

// onOwnNetwork reports whether nodes have addresses and names that are not their machines'.
func (s *survey) onOwnNetwork() bool {
	return s.config.OnKubernetes() && !s.config.Kubernetes.HostNetwork
}

// per chooses the words for the site's cluster manager.
func (s *survey) per(onMesos, onKubernetes string) string {
	if s.config.OnKubernetes() {
		return onKubernetes
	}
	return onMesos
}

func (s *survey) manager() string { return s.per("Mesos", "Kubernetes") }

func (s *survey) machine() string { return s.per("agent", "machine") }

func (s *survey) judgeKubernetes(r *Report) {
	if s.checkServer(r.on("kubernetes")); s.master.err != nil {
		return
	}
	s.checkRights(r.on("rights"))
	if s.checkNamespace(r.on("namespace")) {
		s.checkNodeRights(r.on("rights"))
		s.checkPods(r.on("pods"))
		s.checkQuotas(r.on("quota"))
		s.checkCaps(r.on("limits"))
	}
	s.checkMachines(r.on("machines"))
	s.checkNetwork(r.on("network"))
}

func (s *survey) checkServer(v *verdict) {
	m := s.master
	switch {
	case m.err != nil:
		v.fault("the API server does not answer, so the rights and the machines are not checked: %v", m.err).
			fix("see that kubectl works with the same kubeconfig, or name another in kubernetes.kubeconfig")
	case before(m.version, oldestKubernetes):
		v.fault("the API server at %s runs Kubernetes %s", m.leader, m.version).fix("upgrade to %s or later", oldestKubernetes)
	case !m.kubernetes.Resizes:
		v.fault("the API server at %s lacks pods/resize, so no node could grow", m.leader).
			fix("turn on the feature gate InPlacePodVerticalScaling, there and in the kubelets")
	}
	v.pass("Kubernetes %s answers at %s, and resizes pods in place", m.version, m.leader)
}

func (s *survey) checkRights(v *verdict) {
	switch k := s.master.kubernetes; {
	case k.RightsErr != nil:
		v.note("the API server does not say what these credentials may do: %v", k.RightsErr)
	case len(k.Rights.Lacking) > 0:
		v.fault("the scheduler needs rights that these credentials lack: %s", strings.Join(k.Rights.Lacking, ", ")).
			fix("use the account %s-scheduler that the chart makes, or grant those rights", s.config.FrameworkName)
	default:
		v.pass("these credentials have all the rights that the scheduler needs")
	}
}

// checkNamespace tells whether it may exist.
func (s *survey) checkNamespace(v *verdict) bool {
	name, presence := s.config.Kubernetes.Namespace, s.master.kubernetes.Namespace
	switch presence {
	case kubernetes.Absent:
		v.fault("the namespace %s does not exist, so the pods and the quota are not checked", name).fix("run `kubectl create namespace %s`, or correct kubernetes.namespace", name)
	case kubernetes.Present:
		v.pass("%s exists", name)
	}
	return presence != kubernetes.Absent // If it is hidden, the dry run of a pod tells.
}

func (s *survey) checkNodeRights(v *verdict) {
	k, name := s.master.kubernetes, s.config.FrameworkName+"-node"
	var present, hidden, toCome []string
	for _, object := range []struct {
		kubernetes.Presence
		level      Level
		what, harm string
	}{
		{k.Account, Fault, "the account " + name, "no node can start"},
		{k.Policy, Warning, "the admission policy " + s.config.Kubernetes.Namespace + "-" + name, "a job that reads its node's token could change any pod in the namespace"},
		{k.Budget, Warning, "the disruption budget " + name, "`kubectl drain` does not wait for a node's containers"},
	} {
		switch {
		case object.Presence == kubernetes.Present:
			present = append(present, object.what)
		case object.Presence == kubernetes.Hidden:
			hidden = append(hidden, object.what)
		case k.Account == kubernetes.Absent && k.Rights.Installs:
			toCome = append(toCome, object.what)
		default:
			v.add(object.level, "%s is missing, so %s", object.what, object.harm).
				fix("install the chart; or start the scheduler once with an administrator's kubeconfig, which makes all three while the account is missing")
		}
	}
	if len(toCome) > 0 {
		v.note("at its first start the scheduler will make %s", some(toCome))
	}
	if len(hidden) > 0 {
		v.note("these credentials cannot read %s, so run doctor with an administrator's too", some(hidden))
	}
	if len(present) > 0 {
		v.pass("nodes have %s", some(present))
	}
}

func (s *survey) checkPods(v *verdict) {
	var admitted []string
	for _, name := range slices.Sorted(maps.Keys(s.master.pods)) {
		switch err := s.master.pods[name]; {
		case err == nil:
			admitted = append(admitted, name)
		case strings.Contains(err.Error(), "exceeded quota"): // A scheduler that runs may well have used it up.
			v.warn("there is no room just now for a further pod of the executor %s: %v", name, err).fix("raise that quota")
		default:
			v.fault("no pod of the executor %s could be created: %v", name, err).fix("mend its podTemplate, or what in the namespace refuses it")
		}
	}
	v.pass("the API server admits the pod of each executor: %s", some(admitted))
}

func (s *survey) checkMachines(v *verdict) {
	machines := s.master.agents.value
	if err := s.master.agents.err; err != nil {
		v.note("neither the machines' sizes nor their names are checked: %v", err)
		return
	}
	if len(machines) == 0 {
		v.warn("no machine is Ready").fix("see `kubectl get nodes`, unless the cluster's autoscaler is to add the first")
		return
	}
	if old := only(machines, func(a agent) bool { return before(a.version, oldestKubernetes) }); len(old) > 0 {
		// Those that no pod of Bobbin's can reach do no harm.
		if old = only(old, func(a agent) bool { return slices.ContainsFunc(slices.Collect(maps.Values(a.bars)), mayAdmit) }); len(old) > 0 {
			v.fault("kubelets are as old as %s: %s", old[0].version, some(hostsOf(old))).
				fix("upgrade them to %s or later, or keep nodes off them with a nodeSelector in the podTemplate", oldestKubernetes)
		}
	}
	var sum resource.Amount
	var versions []string
	for _, a := range machines {
		sum, versions = sum.Add(a.firm), append(versions, a.version)
	}
	v.pass("%s of Kubernetes %s, with %v", count(len(machines), "Ready machine"), some(versions), sum)
}

// mayAdmit takes a cordon for passing.
func mayAdmit(bar reason.Reason) bool { return bar == reason.None || bar == reason.Unschedulable }

// podNeeds are what Kubernetes asks before a machine's size matters.
func (s *survey) podNeeds(w workload) []need {
	unbarred := func(bar reason.Reason) func(agent) bool {
		return func(a agent) bool { return a.bars[w.executor] != bar }
	}
	needs := []need{
		{metBy: unbarred(reason.Selector), unmet: because("none meets the podTemplate's nodeSelector and node affinity", "change those, or label a machine")},
		{metBy: unbarred(reason.Tainted), unmet: because("each has a taint that the pod does not tolerate", "add a toleration to the podTemplate, or remove the taint")},
		{metBy: unbarred(reason.Unschedulable), unmet: because("each is cordoned", "run `kubectl uncordon` for one"), passing: true},
	}
	for _, b := range s.bounds(w) {
		needs = append(needs, need{
			metBy: func(agent) bool { return b.most.Covers(w.size.Add(w.overhead).Basic()) },
			unmet: because("it needs "+w.size.Add(w.overhead).String()+" with its overhead, and "+b.source+" allows "+limitText(b.most), "raise that, or lower "+w.key+" or the overhead"),
		})
	}
	return needs
}

func (s *survey) checkNetwork(v *verdict) {
	k, level := s.config.Kubernetes, s.master.kubernetes.PodSecurity
	if k.HostNetwork && level != "" && level != "privileged" {
		v.fault("the namespace enforces the Pod Security level %s, which forbids the host's network", level).
			fix("run `kubectl label namespace %s pod-security.kubernetes.io/enforce=privileged --overwrite`, or set kubernetes.hostNetwork to false", k.Namespace)
	}
	if !k.HostNetwork {
		v.note("nodes have the pods' addresses, so the ResourceManager and those who submit jobs must reach the pods' network")
	}
	if servesAgents(s.config) {
		trust := ""
		if s.config.RestAPITLS.CertFile != "" {
			trust = " that trusts the API's certificate"
		}
		v.note("pods fetch Bobbin from the scheduler, so their image needs sh and a curl%s; with kubernetes.bobbinImage it needs neither", trust)
	}
	if k.HostNetwork {
		v.pass("nodes use their machines' network")
	}
}
