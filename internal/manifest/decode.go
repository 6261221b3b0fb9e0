// Package manifest judges a static-pod directory: it selects, orders and
// decodes the files as the kubelet does, and says what is wrong with them. It
// does no I/O and reads no clock.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Document is the decoded content of one file. It does not depend on the file's
// name and never changes, so it can be kept for as long as the file is the same.
type Document struct {
	// Namespace and Name are the pod's. A rejected file may have them too.
	Namespace, Name string
	// UID is set only if the manifest chooses its own.
	UID string
	// Fingerprint is the same for texts that the kubelet takes for the same pod.
	Fingerprint string
	// GracePeriod is how long the pod may take to stop.
	GracePeriod time.Duration
	// Rejection says why the kubelet refuses the file, if it does. What it
	// repeats of the file is marked with safetext.Quote.
	Rejection string
	// Unexamined marks a file that may be a pod but was not decoded, as when too large.
	Unexamined bool
	// Text is the file's content. It is kept only if it looks like a pod.
	Text string

	// foreign marks a rejected file that was never meant to be a pod.
	foreign       bool
	rejectionLine int
	commands      commands
	env           []model.Variable
	mounts        []model.Mount
}

// IsPod reports whether the file defines a pod that the kubelet accepts, as far
// as its kind, name and containers go.
func (d *Document) IsPod() bool { return d != nil && d.Rejection == "" && !d.Unexamined }

// Key is the NAMESPACE/NAME under which the kubelet stores the pod.
func (d *Document) Key() string { return d.Namespace + "/" + d.Name }

// Unreadable stands for an entry that the kubelet cannot read either, such as a
// dangling link or a FIFO.
func Unreadable(reason string) *Document { return &Document{Rejection: reason} }

// ResemblesPod reports whether text may have been meant as a pod's manifest,
// however broken it is.
func ResemblesPod(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return bytes.IndexByte(text, 0) < 0 && (has("kind: Pod") || has(`"Pod"`) || has("containers") && has("image"))
}

// Decode reads a file's content as the kubelet does.
func Decode(content []byte) *Document {
	if len(content) > MaxSize || countValues(content) > maxValues || expandsTooFar(content) {
		return Oversize(content, int64(len(content)))
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return &Document{Rejection: "it is empty"}
	}
	var pod corev1.Pod
	err := decodePod(content, &pod)
	document := &Document{Namespace: cmp.Or(pod.Namespace, "default"), Name: pod.Name, UID: string(pod.UID)}
	if err == nil || ResemblesPod(content) {
		document.Text = string(content)
	}
	if err != nil {
		document.Rejection = err.Error()
		document.rejectionLine = errorLine(content, err)
		document.foreign = document.Text == "" && pod.Kind != "Pod"
		return document
	}
	document.commands = readCommands(&pod.Spec, newLocator(document.Text))
	document.readContainers(&pod.Spec)
	document.Fingerprint = fingerprint(&pod)
	const day = 24 * 60 * 60
	document.GracePeriod = time.Duration(min(max(*pod.Spec.TerminationGracePeriodSeconds, 0), day)) * time.Second
	return document
}

func isJSON(content []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) }

// toJSON has the kubelet's rules: a leading brace means JSON with no fallback,
// and only the first YAML document counts.
func toJSON(content []byte) ([]byte, error) {
	if isJSON(content) {
		return content, nil
	}
	return yaml.YAMLToJSON(content)
}

func decodePod(content []byte, pod *corev1.Pod) error {
	asJSON, err := toJSON(content)
	if err != nil {
		return fmt.Errorf("it is not valid YAML: %s", safetext.Quote(yamlComplaint(content, err)))
	}
	if string(asJSON) == "null" {
		return errors.New("its first YAML document is empty")
	}
	if !isJSON(asJSON) {
		return errors.New("it is not a Kubernetes object")
	}
	err = kjson.UnmarshalCaseSensitivePreserveInts(asJSON, pod)
	if isSyntax, _ := kjson.SyntaxErrorOffset(err); isSyntax {
		return fmt.Errorf("it is not valid JSON: %s", safetext.Quote(err.Error()))
	}
	if pod.Kind == "" || pod.APIVersion == "" {
		// These two alone are matched without regard to case.
		pod.APIVersion, pod.Kind = lenientType(asJSON)
	}
	switch {
	case pod.Kind == "":
		return errors.New("it has no kind")
	case pod.Kind != "Pod":
		return fmt.Errorf("its kind is %q, not Pod", pod.Kind)
	case pod.APIVersion != "v1" && pod.APIVersion != "/v1":
		return fmt.Errorf("its apiVersion is %q, not v1", pod.APIVersion)
	case err != nil:
		return fmt.Errorf("a field has the wrong type: %s", safetext.Quote(strings.TrimPrefix(err.Error(), "json: ")))
	}
	return validate(pod)
}

// yamlComplaint words the decoder's error without the values that it may quote,
// since a rejection is shown where manifests are not.
func yamlComplaint(content []byte, err error) string {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, found := strings.CutPrefix(text, "unknown anchor '"); found {
		name, _, _ := strings.Cut(rest, "'")
		before, _, _ := bytes.Cut(content, []byte("*"+name))
		return fmt.Sprintf("line %d: an unquoted value begins with *, but names no anchor", 1+bytes.Count(before, []byte("\n")))
	}
	// The parser's own sentences are fixed, and quote only punctuation.
	isFixed := strings.HasPrefix(text, "line ") || strings.HasPrefix(text, "did not find ")
	if end := strings.IndexAny(text, "'\"`:"); end >= 0 && !isFixed {
		return strings.TrimSpace(text[:end])
	}
	return text
}

// validate checks only what every version of the kubelet demands. Its other
// rejections are taken from its log.
func validate(pod *corev1.Pod) error {
	switch {
	case pod.Name == "":
		return errors.New("it has no metadata.name")
	case len(validation.IsDNS1123Subdomain(pod.Name+"-n")) > 0: // the node's name is appended first
		return fmt.Errorf("its name %q is not a lower-case DNS name", pod.Name)
	case pod.Namespace != "" && len(validation.IsDNS1123Label(pod.Namespace)) > 0:
		return fmt.Errorf("its namespace %q is not a lower-case DNS label", pod.Namespace)
	case len(pod.Spec.Containers) == 0:
		return errors.New("it has no spec.containers")
	}
	seen := map[string]bool{}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		switch {
		case container.Name == "":
			return errors.New("a container has no name")
		case len(validation.IsDNS1123Label(container.Name)) > 0:
			return fmt.Errorf("the container name %q is not a lower-case DNS label", container.Name)
		case seen[container.Name]:
			return fmt.Errorf("two containers are named %s", container.Name)
		case strings.TrimSpace(container.Image) == "":
			return fmt.Errorf("container %s has no image", container.Name)
		}
		seen[container.Name] = true
	}
	return nil
}

func (d *Document) readContainers(spec *corev1.PodSpec) {
	hostPaths := map[string]string{}
	for i := range spec.Volumes {
		if volume := &spec.Volumes[i]; volume.HostPath != nil {
			hostPaths[volume.Name] = volume.HostPath.Path
		}
	}
	for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				d.env = append(d.env, model.Variable{Container: container.Name, Name: variable.Name, Value: variable.Value})
			}
		}
		for _, mount := range container.VolumeMounts {
			if hostPath, ok := hostPaths[mount.Name]; ok {
				d.mounts = append(d.mounts, model.Mount{
					Container: container.Name, HostPath: path.Join(hostPath, mount.SubPath), MountPath: path.Clean(mount.MountPath),
				})
			}
		}
	}
}

func lenientType(asJSON []byte) (apiVersion, kind string) {
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	_ = json.Unmarshal(asJSON, &header) // what cannot be read stays empty, and is reported as missing
	return header.APIVersion, header.Kind
}

// errorLine returns the line that a syntax error points to, or 0.
func errorLine(content []byte, err error) (line int) {
	if isSyntax, offset := kjson.SyntaxErrorOffset(errors.Unwrap(err)); isSyntax {
		return 1 + bytes.Count(content[:min(max(int(offset)-1, 0), len(content))], []byte("\n"))
	}
	if _, rest, found := strings.Cut(err.Error(), "YAML: line "); found {
		number, _, _ := strings.Cut(rest, ":")
		line, _ = strconv.Atoi(number)
	}
	return line
}
