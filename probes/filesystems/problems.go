package filesystems

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	diskFilling        model.ProblemName = "DiskFilling"
	diskFull           model.ProblemName = "DiskFull"
	filesystemReadOnly model.ProblemName = "FilesystemReadOnly"
	mountHung          model.ProblemName = "MountHung"
)
