package execproc

import "strings"

// parseCgroup finds the container's ID and its pod's UID in a process's cgroup paths.
// It knows both cgroup versions and drivers, and paths that are relative to the
// reader's cgroup namespace. Either result may be empty.
func parseCgroup(paths []string) (id, podUID string) {
	for _, path := range paths {
		uid := ""
		// Without the systemd driver's help, containerd joins the parts with colons.
		for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == ':' }) {
			part = strings.TrimSuffix(strings.TrimSuffix(part, ".scope"), ".slice")
			if last := part[strings.LastIndexByte(part, '-')+1:]; isContainerID(last) && !strings.Contains(part, "conmon") {
				// Whatever lies below a pod's container is nested in it.
				if id = strings.Clone(last); uid != "" {
					return id, strings.Clone(uid)
				}
			} else if after, ok := strings.CutPrefix(part, "pod"); ok {
				uid = after
			} else if _, after, ok := strings.Cut(part, "-pod"); ok {
				uid = strings.ReplaceAll(after, "_", "-")
			}
		}
	}
	return id, ""
}

func isContainerID(s string) bool {
	const length = 64
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}
