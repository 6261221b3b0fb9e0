package host

import (
	"fmt"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// EditAdvice says how to correct one of the host's files. The copy goes to /root, since
// one beside a manifest would be a second pod.
func EditAdvice(file string) string {
	name := safetext.ShellQuote(file)
	return fmt.Sprintf("Keep a copy and correct the file: `sudo install -m 600 --backup=numbered %s /root/ && sudoedit %s`.", name, name)
}
