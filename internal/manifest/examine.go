package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// File is one entry of the directory. Only Name and Document are required.
type File struct {
	Name string
	// Document is nil for a subdirectory, and is not used for a dotfile.
	Document *Document
	Size     int64
	Modified time.Time
	// Since is when the file came to be as it is here. For a copy that kept its
	// times, that is later than Modified.
	Since time.Time
	// Edit and EditedAt are as in model.StaticPod.
	Edit     string
	EditedAt time.Time
	// Former is the pod that the file defined before it broke, if that is known.
	Former model.Container
	// FormerComponent is what that pod was.
	FormerComponent model.Component
}

// Result is the judgement of one directory.
type Result struct {
	// Symptoms have no Stamp.
	Symptoms  []model.Symptom
	Pods      []model.StaticPod
	Inventory model.Inventory
}

// entry is a file in its directory.
type entry struct {
	File
	path string
	// rivals are the files that define its pod, itself included, in the
	// kubelet's order.
	rivals []*entry
	stray  bool
	// original is the file that a stray is a copy of, if that is still there.
	original *entry
}

// winner returns the file that the kubelet runs for e's pod. It stores pods by
// name as it goes, so the last one read replaces the others.
func (e *entry) winner() *entry { return e.rivals[len(e.rivals)-1] }

func (e *entry) since() time.Time { return cmp.Or(e.Since, e.Modified) }

// Examine judges the files of the directory with the given host path. Their
// order does not matter.
func Examine(directory string, files []File) Result {
	result := Result{Inventory: model.Inventory{Directory: directory, Files: make([]model.ManifestFile, 0, len(files))}}
	for _, e := range arrange(directory, files) {
		result.Inventory.Files = append(result.Inventory.Files, e.describe())
		if e.Document == nil {
			continue
		}
		if e.stray {
			result.Symptoms = append(result.Symptoms, e.straySymptom())
		}
		if e.Document.Rejection != "" {
			result.Symptoms = append(result.Symptoms, e.invalidSymptom())
		}
		if !e.Document.IsPod() || e.winner() != e {
			continue
		}
		result.Pods = append(result.Pods, e.staticPod())
		if len(e.rivals) > 1 {
			result.Symptoms = append(result.Symptoms, e.duplicateSymptom())
		}
		if len(e.Document.commands.faults) > 0 {
			result.Symptoms = append(result.Symptoms, e.commandSymptom())
		}
	}
	return result
}

// arrange sorts the files as the kubelet does and relates them to each other.
func arrange(directory string, files []File) []*entry {
	entries := make([]*entry, len(files))
	byName := make(map[string]*entry, len(files))
	for i, file := range files {
		if !IsRead(file.Name) {
			file.Document = nil
		}
		entries[i] = &entry{File: file, path: path.Join(directory, file.Name)}
		if file.Document != nil {
			byName[file.Name] = entries[i]
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })

	byPod := map[string][]*entry{}
	for _, e := range entries {
		if e.Document == nil {
			continue
		}
		e.stray = isBackupName(e.Name, e.Document.Name)
		if name, isBackup := withoutBackupSuffix(e.Name); isBackup {
			e.original = byName[name]
		}
		if e.Document.IsPod() {
			byPod[e.Document.Key()] = append(byPod[e.Document.Key()], e)
		}
	}
	for _, rivals := range byPod {
		markCopies(rivals)
	}
	return entries
}

// markCopies tells the copies from the original among files that define one pod.
// Files with equally ordinary names are duplicates, but neither is a stray.
func markCopies(rivals []*entry) {
	original := slices.MinFunc(rivals, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.oddness(), b.oddness()), cmp.Compare(len(a.Name), len(b.Name)))
	})
	for _, e := range rivals {
		e.rivals = rivals
		isOdder := e.oddness() > original.oddness() && (!hasOrdinaryExtension(e.Name) || isNamedAfter(e.Name, original.Name))
		if e != original && (e.stray || isOdder || strings.HasPrefix(e.Name, original.Name+".")) {
			e.stray, e.original = true, cmp.Or(e.original, original)
		}
	}
}

// oddness ranks how unlikely a name is to be the one meant for a manifest.
func (e *entry) oddness() (rank int) {
	if isBackupName(e.Name, e.Document.Name) || isMarked(e.Name, e.Document.Name) {
		rank += 2
	}
	if !hasOrdinaryExtension(e.Name) {
		rank++
	}
	return rank
}

func (e *entry) staticPod() model.StaticPod {
	d := e.Document
	return model.StaticPod{
		Path: e.path, Namespace: d.Namespace, Name: d.Name, Component: d.Component(),
		Flags: d.commands.flags, Env: d.env, Mounts: d.mounts, Edit: e.Edit, EditedAt: e.EditedAt,
	}
}

func (e *entry) describe() model.ManifestFile {
	file := model.ManifestFile{Path: e.path, Size: e.Size, Modified: e.Modified, Role: model.RoleIgnored, Edit: e.Edit}
	switch d := e.Document; {
	case !IsRead(e.Name):
		file.Detail = "the kubelet skips names that begin with a dot"
	case d == nil:
		file.Detail = "the kubelet does not read subdirectories"
	case d.Unexamined:
		file.Detail = "not examined; the kubelet may run it"
	case d.Rejection != "":
		file.Role, file.Detail = model.RoleInvalid, d.Rejection
	case e.winner() != e:
		file.Role, file.Pod, file.Detail = model.RoleShadowed, d.Key(), "loses to "+e.winner().Name+", which sorts later"
	default:
		file.Role, file.Pod = model.RoleRunning, d.Key()
		if e.stray {
			file.Detail = "a stray copy"
		} else {
			file.Detail = d.Unchecked()
		}
	}
	return file
}
