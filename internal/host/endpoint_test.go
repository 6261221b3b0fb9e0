package host

import (
	"net"
	"strings"
	"testing"
)

func FuzzAddresses(f *testing.F) {
	f.Add("https://[::]:2379,http://localhost:1")
	f.Add("fe80::1%a]b")
	f.Fuzz(func(t *testing.T, text string) {
		if bound := (Endpoint{Address: net.JoinHostPort(BoundHost(text, LoopbackAddress), "1")}); bound.Port() != "1" {
			t.Errorf("no port in %q", bound.Address)
		}
		for _, found := range endpointsOf(text) {
			if !IsPort(found.Port()) {
				t.Errorf("no port in %q", found.Address)
			}
		}
		nearestEndpoint(text)
		ParseFlags(strings.Fields(text))
	})
}
