package crilog

import (
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// File is what the path of a container's log says.
type File struct {
	// Container has no ID.
	Container model.Container
	// Restarts is the N of N.log.
	Restarts int
	// Rotation is the YYYYMMDD-HHMMSS of a rotated file, so it sorts by age. It
	// is empty for the file that is being written.
	Rotation string
	// Compressed marks the .gz of a rotated file, and the .tmp that becomes it.
	Compressed bool
}

// ParsePath reads a path that ends in NAMESPACE_POD_UID/CONTAINER/N.log, or in a
// rotated form of that name.
func ParsePath(path string) (File, bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 3 {
		return File{}, false
	}
	parts = parts[len(parts)-3:]
	pod, isPod := ParsePodDirectory(parts[0])
	file, isLog := ParseName(parts[2])
	if !isPod || !isLog || parts[1] == "" {
		return File{}, false
	}
	file.Container = pod
	file.Container.Name = parts[1]
	return file, true
}

// ParseName reads the last element of such a path, and so leaves Container empty.
func ParseName(name string) (File, bool) {
	number, suffix, isLog := strings.Cut(name, ".log")
	restarts, err := strconv.ParseUint(number, 10, 31)
	if !isLog || err != nil {
		return File{}, false
	}
	file := File{Restarts: int(restarts)}
	if suffix == "" {
		return file, true
	}
	rotation, isRotated := strings.CutPrefix(suffix, ".")
	rotation, extension, _ := strings.Cut(rotation, ".")
	file.Rotation, file.Compressed = rotation, extension == "gz" || extension == "tmp"
	if !isRotated || rotation == "" || strings.Trim(rotation, "0123456789-") != "" || extension != "" && !file.Compressed {
		return File{}, false
	}
	return file, true
}

// ParsePodDirectory reads NAMESPACE_POD_UID.
func ParsePodDirectory(name string) (model.Container, bool) {
	namespace, rest, _ := strings.Cut(name, "_")
	pod, uid, _ := strings.Cut(rest, "_")
	if namespace == "" || pod == "" || uid == "" {
		return model.Container{}, false
	}
	return model.Container{Namespace: namespace, Pod: pod, UID: uid}, true
}

// ParseLink reads POD_NAMESPACE_CONTAINER-ID.log, the name of a link in
// /var/log/containers. It does not hold the pod's UID.
func ParseLink(name string) (model.Container, bool) {
	const shortestID = 12
	name, isLog := strings.CutSuffix(name, ".log")
	pod, rest, _ := strings.Cut(name, "_")
	namespace, rest, _ := strings.Cut(rest, "_")
	dash := strings.LastIndexByte(rest, '-')
	id := rest[dash+1:]
	if !isLog || pod == "" || namespace == "" || dash < 1 || len(id) < shortestID || strings.Trim(id, "0123456789abcdef") != "" {
		return model.Container{}, false
	}
	return model.Container{Namespace: namespace, Pod: pod, Name: rest[:dash], ID: id}, true
}
