package scan

import (
	"cmp"
	"path"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// containerIn leaves out a pod whose namespace is unknown: it would count as an application.
func containerIn(place *layout.Place) model.Container {
	if place.Container.Namespace == "" {
		return model.Container{}
	}
	return place.Container
}

func (c *chunk) placeOf(lead logline.Lead) *layout.Place {
	if lead == (logline.Lead{}) {
		return &c.log.Place
	}
	if c.places[lead] == nil {
		if c.places == nil {
			c.places = map[logline.Lead]*layout.Place{}
		}
		place := placeOfLead(c.log.Place, lead)
		c.places[lead] = &place
	}
	return c.places[lead]
}

// placeOfLead is the place of a line that names the file or the pod it came from.
func placeOfLead(file layout.Place, lead logline.Lead) layout.Place {
	switch {
	case lead.Pod != "":
		// kubectl does not print the namespace, so only the control plane is known.
		pod := model.Container{Namespace: "kube-system", Pod: lead.Pod, Name: lead.Container}
		if file.Container = (model.Container{}); pod.Component().IsControlPlane() {
			file.Writer, file.Node = crilog.Writer(pod), layout.NodeOfPod(pod)
			file.Container = model.Container{Pod: lead.Pod, Name: lead.Container}
		}
	case lead.Path != "":
		named := layout.Of(path.Join(file.Root, strings.ReplaceAll(lead.Path, `\`, "/")))
		if named.Container.Pod != "" || file.Container.Pod == "" {
			named.Writer = cmp.Or(named.Writer, file.Writer)
			return named
		}
	}
	return file
}
