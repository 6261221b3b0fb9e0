package model

// Remedy is the least that would mend a fault.
type Remedy string

// The remedies, from the mildest.
const (
	// Restart is one of the service that the finding is about.
	Restart Remedy = "restart"
	Reboot  Remedy = "reboot"
	// Replace is for a fault of the machine itself.
	Replace Remedy = "replace"
	// Person means that none of the others is known to help, or to be safe.
	Person Remedy = "person"
)

// Remedies lists them all.
func Remedies() []Remedy { return []Remedy{Restart, Reboot, Replace, Person} }
