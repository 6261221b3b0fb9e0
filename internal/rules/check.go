package rules

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

const maxChecks, longestTimeout = 50, 10 * time.Minute

// verifyCheck returns the key at which a check is wrong.
func verifyCheck(c *model.Check, problems *catalog.Catalog) (key string, err error) {
	kinds := slices.DeleteFunc([]string{c.File, c.Sysctl, c.Unit, c.TCP, c.HTTP}, func(target string) bool { return target == "" })
	if c.IsPlugin() {
		kinds = append(kinds, c.Command[0])
	}
	_, isKnown := problems.Lookup(c.Problem)
	_, patternErr := regexp.Compile(c.Matches)
	_, port, _ := net.SplitHostPort(c.TCP)
	address, urlErr := url.Parse(c.HTTP)
	switch {
	case c.Name == "":
		return "name", errors.New("a check needs a name")
	case !isKnown:
		return "problem", fmt.Errorf("no pack declares the problem %q", c.Problem)
	case len(kinds) != 1:
		return "name", errors.New("a check needs exactly one of file, sysctl, unit, tcp, http and command")
	case c.IsPlugin() && !path.IsAbs(c.Command[0]):
		return "command", errors.New("the program's path must begin with /")
	case !c.IsPlugin() && c.Interval|c.Timeout != 0:
		return "name", errors.New("interval and timeout go with command")
	case c.Interval != 0 && c.Interval < time.Second:
		return "interval", errors.New("the interval is at least 1s")
	case c.Timeout < 0 || c.Timeout > longestTimeout:
		return "timeout", fmt.Errorf("the timeout is at most %s", longestTimeout)
	case c.File != "" && !path.IsAbs(c.File):
		return "file", errors.New("the path must begin with /")
	case c.Matches != "" && c.File == "":
		return "matches", errors.New("matches needs a file")
	case patternErr != nil:
		return "matches", patternErr
	case (c.Sysctl == "") != (c.Value == ""):
		return "name", errors.New("sysctl and value go together")
	case c.TCP != "" && port == "":
		return "tcp", fmt.Errorf("%q is not HOST:PORT", c.TCP)
	case c.HTTP != "" && (urlErr != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https"):
		return "http", errors.New("expected an http or https URL without a password")
	}
	return "", nil
}

func (s *packSet) verifiedChecks(problems *catalog.Catalog) ([]model.Check, error) {
	for _, each := range s.checks {
		if key, err := verifyCheck(&each.value, problems); err != nil {
			return nil, each.errorAt(at{key}, err)
		}
	}
	return s.checks.values(), s.checks.limit(maxChecks)
}
