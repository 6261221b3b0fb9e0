package allowlist

import (
	"strings"
	"sync"
)

// set splits a list of words at first use.
func set(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		members := map[string]bool{}
		for member := range strings.FieldsSeq(words) {
			members[member] = true
		}
		return members
	})
}

// fields are the keys of a pod whose values are names, numbers or choices.
var fields = set(`
	apiVersion kind name generateName namespace uid resourceVersion creationTimestamp app k8s-app component tier revision
	image imagePullPolicy workingDir terminationMessagePath terminationMessagePolicy restartPolicy dnsPolicy
	hostname subdomain hostnames ip nodeName schedulerName serviceAccount serviceAccountName runtimeClassName
	priority priorityClassName preemptionPolicy terminationGracePeriodSeconds activeDeadlineSeconds
	containerPort hostPort hostIP port protocol host scheme service path
	initialDelaySeconds periodSeconds timeoutSeconds failureThreshold successThreshold
	cpu memory ephemeral-storage sizeLimit medium divisor resource containerName fieldPath
	mountPath subPath subPathExpr mountPropagation type defaultMode mode secretName claimName
	runAsUser runAsGroup fsGroup supplementalGroups add drop procMount localhostProfile
	operator effect tolerationSeconds topologyKey`)

var (
	// A key has no digits, but for a variable's name or a label.
	isKeyName = pattern(`^(?:(?:[A-Za-z_]|k8s)(?:[A-Za-z_.-]|k8s){0,62}|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z0-9.-]+\.[a-z]+/[\w.-]{1,63})$`)
	isName    = pattern(`^[\w./-]{1,253}$`)
	isImage   = pattern(`^[a-z0-9][a-z0-9._-]*(?::\d+)?(?:/[a-z0-9._-]+)*(?::[\w.-]+)?(?:@sha256:[0-9a-f]+)?$`)
	isTime    = pattern(`^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)$`)
	// A probe's path can hold a token, so it has to be made of words.
	isPlainPath = pattern(`^/?(?:(?:[a-z._-]+|v\d)(?:/|$))*$`)
)

func isCommandKey(key string) bool { return key == "command" || key == "args" }

func isListField(key string) bool {
	return key == "add" || key == "drop" || key == "hostnames" || key == "supplementalGroups"
}

// isKubernetesKey recognises the labels and annotations that Kubernetes defines.
func isKubernetesKey(key string) bool {
	domain, _, found := strings.Cut(key, "/")
	return found && (domain == "kubernetes.io" || domain == "app.kubernetes.io" || domain == "kubectl.kubernetes.io") && !looksSecret(key)
}

func isFieldValue(key, value string) bool {
	switch {
	case isCut(value):
		return false
	case key == "image":
		return isImage(value)
	case key == "path":
		return isPlainPath(value) || isHarmless(value)
	}
	return isName(value) || isTime(value)
}
