package starter

import (
	"cmp"
	"fmt"

	"github.com/bobbin-project/bobbin/internal/cli/doctor/hadoopconf"
)

// Kubernetes is what the flags say of that cluster. Either field may be empty.
type Kubernetes struct{ Namespace, Image string }

// Draft drafts a file for the site in dir, on Kubernetes.
func (k Kubernetes) Draft(dir string) (*Draft, error) {
	d, site, err := begin(dir)
	if err != nil {
		return nil, err
	}
	d.Kubernetes = &Kubernetes{cmp.Or(k.Namespace, "yarn"), cmp.Or(k.Image, "apache/hadoop:3.4.1")}
	d.NamespaceGuessed, d.ImageGuessed = k.Namespace == "", k.Image == ""
	d.takePorts(site, func(port hadoopconf.Port) bool { return port.Fixed }) // A pod may have any port that it names.
	d.say(d.NamespaceGuessed, "Set kubernetes.namespace in it: without --namespace, it is a guess.")
	d.say(d.ImageGuessed, "Set kubernetes.image in it: without --image, it is a guess.")
	d.say(true, fmt.Sprintf("The pods need the site's files too. Unless the image has them, run `kubectl create configmap hadoop-site -n %s --from-file %s`, "+
		"mount that in a podTemplate, and name its folder as HADOOP_CONF_DIR.", d.Kubernetes.Namespace, quote(d.HadoopConfDir)))
	d.advise(site)
	return d, nil
}
