package podlog

import (
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// linkTarget returns the file that a log is a link to, as cri-dockerd's are to
// Docker's own. It fails if that is out of view, but not if it has been deleted.
func (p *pods) linkTarget(link string) (string, error) {
	target, err := p.config.Host.Root.Readlink(link)
	if err != nil {
		return "", err
	}
	// Docker deletes a container's log, ID/ID-json.log, with its directory.
	dir, remedy := path.Dir(target), ""
	if path.Base(target) == path.Base(dir)+"-json.log" {
		dir, remedy = path.Dir(dir), ", as the docker-logs component does"
	}
	if _, err := p.config.Host.Root.Stat(dir); hostfs.IsMissing(err) {
		return "", fmt.Errorf("%s is a link into %s, %s%s", link, dir, outOfView, remedy)
	}
	return target, nil
}

// targetFiles returns a link's target after its rotations, which Docker numbers
// from the newest. It leaves out those that do not exist.
func (p *pods) targetFiles(target string) (files []string) {
	for age := maxSegments; age >= 0; age-- {
		file := target
		if age > 0 {
			file += "." + strconv.Itoa(age)
		}
		if _, err := p.config.Host.Root.Stat(file); !hostfs.IsMissing(err) {
			files = append(files, file)
		}
	}
	return files
}

// followTarget notices a rotation behind a link, of which the pod's directory shows nothing.
func (p *pods) followTarget(s *stream, now time.Time) {
	if info, err := p.config.Host.Root.Stat(s.target); err == nil && !s.has(info) {
		p.openNewer(s, p.targetFiles(s.target), now)
	}
}
