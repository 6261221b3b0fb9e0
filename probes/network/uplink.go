package network

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// kernelState is the node's way out. What it lacks is empty.
type kernelState struct {
	address, link, defaultRoute string
	isUp, hasCarrier            bool
	carrierLosses               int
}

// judgeUplink reports only the lowest thing that is missing, since each takes the next with it.
func (c *check) judgeUplink(now *kernelState) []model.Symptom {
	good := c.good
	losses := c.flaps.count(now, c.env.Host.Now())
	link := safetext.ShellQuote(good.Link)
	linkFault := func(what string, advice ...string) []model.Symptom {
		return []model.Symptom{{Problem: linkDown, Subject: good.Link, Advice: advice, Summary: fmt.Sprintf("The interface %s, which carries the node's address %s, %s", good.Link, good.Address, what)}}
	}
	switch {
	case good.Link == "":
	case losses >= flapCount:
		return linkFault(fmt.Sprintf("has lost its link %d times in %s", losses, model.Count(int(flapTime.Minutes()), "minute")))
	case now.link == "":
		return linkFault("is gone")
	case !now.isUp:
		return linkFault("is switched off", fmt.Sprintf("Bring it up with `sudo ip link set %s up`, and check `ip route`, since its routes went with it.", link))
	case !now.hasCarrier:
		return linkFault("has no carrier")
	case now.address == "":
		return []model.Symptom{{Problem: addressLost, Subject: good.Address, Summary: fmt.Sprintf("The node's address %s is no longer on %s, or on any interface", good.Address, good.Link)}}
	}
	if now.address != "" && now.hasCarrier {
		good.Address, good.Link = now.address, now.link
	}
	if now.defaultRoute == "" && good.DefaultRoute != "" {
		var words []string
		for word := range strings.FieldsSeq(good.DefaultRoute) {
			words = append(words, safetext.ShellQuote(word))
		}
		return []model.Symptom{{
			Problem: defaultRouteLost, Subject: "default route", Summary: "The node has lost its default route, which was " + good.DefaultRoute,
			Advice: []string{fmt.Sprintf("Unless it was removed on purpose, put it back with `sudo ip route add default %s`.", strings.Join(words, " "))},
		}}
	}
	good.DefaultRoute = now.defaultRoute
	return nil
}

// A link flaps once it is lost flapCount times within flapTime.
const flapCount, flapTime = 3, 2 * time.Minute

type flaps struct {
	last   kernelState
	losses []time.Time
}

// count uses the kernel's counter, which also has the losses between two looks.
func (f *flaps) count(now *kernelState, at time.Time) int {
	const most = 1000
	if now.link == f.last.link {
		lost := now.carrierLosses - f.last.carrierLosses
		if f.last.hasCarrier && !now.hasCarrier {
			lost = max(lost, 1)
		}
		f.losses = append(f.losses, slices.Repeat([]time.Time{at}, min(max(lost, 0), most))...)
	}
	f.last, f.losses = *now, slices.DeleteFunc(f.losses, func(loss time.Time) bool { return at.Sub(loss) > flapTime })
	return len(f.losses)
}
