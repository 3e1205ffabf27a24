package conf

import (
	"errors"
	"strings"
)

func (e *Executor) containerKey() key {
	var values map[string]any
	if e.Container != nil {
		values = e.Container.keys().values()
	}
	return key{reader: e.readContainer, field: values}.mesosOnly("write kubernetes.image or an executor's image, and put volumes into the podTemplate")
}

func (e *Executor) readContainer(v value) {
	c := new(Container)
	written := c.keys().read(v)
	e.Container = c

	privileged := written["dockerInfo.privileged"]
	if sic := written["dockerInfo.privledged"]; privileged.blank() {
		privileged = sic
	} else if !sic.blank() {
		sic.fault("means the same as privileged: keep one of the two")
	}
	const dockerOnly = "is for Docker's containerizer only: remove it, or write `type: DOCKER`"
	switch c.Type {
	case "DOCKER":
		if written["dockerInfo.image"].blank() {
			v.fault("lacks an image, which DOCKER needs: add a line such as `dockerInfo: {image: example/hadoop}`")
		}
	case "MESOS":
		if c.Privileged {
			privileged.fault(dockerOnly)
		}
		if len(c.Parameters) > 0 {
			written["dockerInfo.parameters"].fault(dockerOnly)
		}
	}
}

func (c *Container) keys() section {
	return section{
		"type":    to(&c.Type, containerizer).required("DOCKER"),
		"volumes": list(&c.Volumes, Volume{}, (*Volume).keys),
		"dockerInfo": {keys: section{
			"image":          to(&c.Image, image),
			"network":        to(new("HOST"), hostNetwork),
			"forcePullImage": to(&c.ForcePullImage, boolean),
			"privileged":     to(&c.Privileged, boolean),
			"privledged":     {reader: to(&c.Privileged, boolean).reader}, // This is Myriad's spelling.
			"parameters":     list(&c.Parameters, Parameter{}, (*Parameter).keys),
		}},
	}
}

func (v *Volume) keys() section {
	return section{
		"hostPath":      to(&v.HostPath, oneLine).required("/srv/data"),
		"containerPath": to(&v.ContainerPath, oneLine).required("/data"),
		"mode":          to(&v.Writable, writable).spelt(either(v.Writable, "RW", "RO")),
	}
}

func (p *Parameter) keys() section {
	return section{
		"key":   to(&p.Key, dockerOption).required("ulimit"),
		"value": to(&p.Value, oneLine),
	}
}

func containerizer(text string) (string, error) {
	if text = strings.ToUpper(text); text != "DOCKER" && text != "MESOS" {
		return "", errors.New("is not a containerizer: write DOCKER or MESOS")
	}
	return text, nil
}

func image(text string) (string, error) {
	if !isWord(text) || strings.Contains(text, "://") || placeholder.MatchString(text) {
		return "", errors.New("is not an image's name: write it as for docker pull, such as example/hadoop:3.5.0")
	}
	return text, nil
}

func hostNetwork(text string) (string, error) {
	if !strings.EqualFold(text, "HOST") {
		return "", errors.New("would hide the node's ports from YARN: write HOST, or remove it")
	}
	return text, nil
}

func writable(text string) (bool, error) {
	if text = strings.ToUpper(text); text != "RO" && text != "RW" {
		return false, errors.New("is not a mode: write RO or RW")
	}
	return text == "RW", nil
}

func dockerOption(text string) (string, error) {
	switch {
	case text == "name":
		return "", errors.New("is an option that only Mesos may set: remove it")
	case !isWord(text) || text[0] == '-' || strings.Contains(text, "="):
		return "", errors.New(`is not an option of docker run: write its long name, with no dashes before it and no "="`)
	}
	return text, nil
}
