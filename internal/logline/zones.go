package logline

import "math"

// ambiguousZone marks a name that several zones share.
const ambiguousZone = math.MaxInt

// zoneMinutes gives the offset behind a zone's abbreviation.
func zoneMinutes(name string) (minutes int, known bool) {
	switch name {
	case "CST", "IST", "AST":
		return ambiguousZone, true
	case "UTC", "GMT", "WET":
		return 0, true
	}
	for _, zone := range zones {
		if zone.name == name {
			return zone.minutes, true
		}
	}
	return 0, false
}

var zones = [...]struct {
	name    string
	minutes int
}{
	{"CET", 60}, {"BST", 60}, {"WEST", 60}, {"WAT", 60},
	{"CEST", 120}, {"EET", 120}, {"SAST", 120}, {"CAT", 120},
	{"EEST", 180}, {"MSK", 180}, {"EAT", 180}, {"IDT", 180},
	{"PKT", 300}, {"WIB", 420}, {"HKT", 480}, {"SGT", 480}, {"AWST", 480},
	{"JST", 540}, {"KST", 540}, {"ACST", 570}, {"AEST", 600}, {"ACDT", 630},
	{"AEDT", 660}, {"NZST", 720}, {"NZDT", 780},
	{"NDT", -150}, {"BRT", -180}, {"ADT", -180}, {"NST", -210}, {"EDT", -240},
	{"EST", -300}, {"CDT", -300}, {"MDT", -360}, {"MST", -420}, {"PDT", -420},
	{"PST", -480}, {"AKDT", -480}, {"AKST", -540}, {"HST", -600},
}
