// Package helm has Bobbin's Helm chart, and renders its rights for those who install without Helm.
package helm

import (
	"bytes"
	"embed"
	"text/template"
)

//go:embed bobbin/templates/*-rights.yaml
var templates embed.FS

// NodeRights returns the manifests that nodes' pods need: their account, its Role, the admission
// policy that narrows the Role, and their disruption budget. The name is the config's
// frameworkName. It and the namespace must be DNS labels.
func NodeRights(name, namespace string) []byte { return render("node-rights.yaml", name, namespace) }

// SchedulerRights returns the manifests of the scheduler's account and its roles. The arguments are those of NodeRights.
func SchedulerRights(name, namespace string) []byte {
	return render("scheduler-rights.yaml", name, namespace)
}

func render(file, name, namespace string) []byte {
	type release struct{ Name, Namespace string }
	var manifests bytes.Buffer
	parsed := template.Must(template.ParseFS(templates, "bobbin/templates/"+file))
	if err := parsed.Execute(&manifests, struct{ Release release }{release{name, namespace}}); err != nil {
		panic(err) // The file uses something that only Helm has.
	}
	return manifests.Bytes()
}
