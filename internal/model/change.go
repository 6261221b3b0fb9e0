package model

// Change is a difference from the state in which a component last worked.
type Change struct {
	Component Component
	// Name is a host path, or words such as "the host name". Verb follows it in a sentence.
	Name, Verb string
	// Evidence is a redacted diff, at the time of the change.
	Evidence Evidence
}
