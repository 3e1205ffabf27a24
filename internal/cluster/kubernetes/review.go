package kubernetes

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
)

// Rights is what the API server lets the config's credentials do.
type Rights struct {
	// Lacking has those that a scheduler needs and has not, each like "patch pods/resize in yarn".
	Lacking []string
	// Installs means that it may also make the account, the policy and the budget of nodes' pods.
	Installs bool
}

// access is what a SelfSubjectAccessReview asks about. Without a Namespace it asks about all.
type access struct {
	Verb        string `json:"verb"`
	Group       string `json:"group"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
}

func (a access) String() string {
	where := "in all namespaces"
	if a.Namespace != "" {
		where = "in " + a.Namespace
	} else if a.Resource == "nodes" {
		where = ""
	}
	return strings.Join(strings.Fields(a.Verb+" "+strings.TrimSuffix(a.Resource+"/"+a.Subresource, "/")+" "+a.Name+" "+where), " ")
}

// accesses returns each verb on each resource, which may have a subresource after a slash.
func accesses(namespace, group, verbs, resources string) (all []access) {
	for path := range strings.FieldsSeq(resources) {
		resource, subresource, _ := strings.Cut(path, "/")
		for verb := range strings.FieldsSeq(verbs) {
			all = append(all, access{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Namespace: namespace})
		}
	}
	return all
}

// schedulersAccesses are those that the chart's scheduler-rights.yaml grants.
func schedulersAccesses(config *conf.Config) []access {
	const keep = "get list create update delete"
	namespace := config.Kubernetes.Namespace
	all := slices.Concat(
		accesses("", "", "list watch", "nodes pods"),
		accesses(namespace, "", "create patch delete deletecollection", "pods"),
		accesses(namespace, "", "patch", "pods/resize"),
		accesses(namespace, "", "get", "pods/log"),
		accesses(namespace, "", "create", "secrets events"),
		accesses(namespace, "", "list watch", "resourcequotas limitranges"),
		[]access{{Verb: "get", Resource: "serviceaccounts", Namespace: namespace, Name: nodeAccount(config)}},
		accesses(namespace, "coordination.k8s.io", keep, "leases"),
	)
	if config.Store().Scheme == "kubernetes" {
		all = append(all, accesses(namespace, "", keep, "configmaps")...)
	}
	return all
}

// installersAccesses are those that it takes to apply the chart's node-rights.yaml.
func installersAccesses(namespace string) []access {
	const apply = "create patch"
	return slices.Concat(
		accesses(namespace, "", apply, "serviceaccounts"),
		accesses(namespace, "rbac.authorization.k8s.io", apply, "roles rolebindings"),
		accesses(namespace, "policy", apply, "poddisruptionbudgets"),
		accesses("", "admissionregistration.k8s.io", apply, "validatingadmissionpolicies validatingadmissionpolicybindings"),
	)
}

func reviewRights(ctx context.Context, client *kubeapi.Client, config *conf.Config) (Rights, error) {
	needed := schedulersAccesses(config)
	all := slices.Concat(needed, installersAccesses(config.Kubernetes.Namespace))
	allowed := make([]bool, len(all))
	var reviews errgroup.Group
	reviews.SetLimit(8)
	for i, a := range all {
		reviews.Go(func() error {
			review := `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": ` + encode(a) + `}}`
			answer, err := fetchJSON[struct{ Status struct{ Allowed bool } }](ctx, client.Core.Post().
				AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").SetHeader("Content-Type", "application/json").Body([]byte(review)))
			allowed[i] = answer.Status.Allowed
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return Rights{}, err
	}
	rights := Rights{Installs: !slices.Contains(allowed[len(needed):], false)}
	for i, a := range needed {
		if !allowed[i] {
			rights.Lacking = append(rights.Lacking, a.String())
		}
	}
	return rights, nil
}
