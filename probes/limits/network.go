package limits

import (
	"bufio"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/cgroups"
	"github.com/nodediag/nodediag/internal/model"
)

func (c *check) conntrack() []model.Symptom {
	const setting, sampled = "net.netfilter.nf_conntrack_max", 20000
	symptoms := c.judge(conntrackFull, "tracked connection", c.host.SysctlNumber("net.netfilter.nf_conntrack_count"), c.host.SysctlNumber(setting), setting)
	if len(symptoms) == 0 {
		return nil
	}
	// The table is in the order of a hash, so its start is a fair sample.
	sources, count := cgroups.Usage{}, 0
	for line := range lines(filepath.Join(c.host.Procfs, "net/nf_conntrack")) {
		if _, rest, found := strings.Cut(line, " src="); found {
			source, _, _ := strings.Cut(rest, " ")
			sources[source]++
		}
		if count++; count == sampled {
			break
		}
	}
	shares := sources.Largest(0)
	if len(shares) > 0 {
		shares[0].Name = c.ownerOf(shares[0].Name)
	}
	cgroups.Blame(&symptoms[0], shares, "opened %d%% of them")
	return symptoms
}

// ownerOf puts the name of a pod before an IPv4 address of its own.
func (c *check) ownerOf(address string) string {
	has := func(pid int) bool {
		var previous string
		for line := range lines(filepath.Join(c.host.Procfs, strconv.Itoa(pid), "net/fib_trie")) {
			if strings.HasSuffix(line, "/32 host LOCAL") && strings.HasSuffix(previous, "-- "+address) {
				return true
			}
			previous = line
		}
		return false
	}
	if has(1) {
		return "the node itself (" + address + ")"
	}
	node, _ := os.Stat(filepath.Join(c.host.Procfs, "1/net/dev"))
	for _, group := range cgroups.Open(c.host).Groups() {
		if pids := group.PIDs(); len(pids) > 0 {
			// Each network namespace has files of its own, and the node's routes can be many.
			if its, err := os.Stat(filepath.Join(c.host.Procfs, strconv.Itoa(pids[0]), "net/dev")); err == nil && !os.SameFile(its, node) && has(pids[0]) {
				return group.Name + " (" + address + ")"
			}
		}
	}
	return address
}

// overflow is how many entries a neighbour table has refused, when it last did, and its limit. Raising that ends the fault.
type overflow struct {
	refused uint64
	at      time.Time
	limit   int64
}

// neighbours goes by entries that were refused. The count includes permanent ones, which the limit does not.
func (c *check) neighbours() (symptoms []model.Symptom) {
	const lately = 30 * time.Second
	tables, _ := c.fs.NetStat() // Only the first network namespace has them on older kernels.
	if c.overflows == nil {
		c.overflows = map[string]overflow{}
	}
	for _, table := range tables {
		family := map[string]string{"arp_cache": "ipv4", "ndisc_cache": "ipv6"}[table.Filename]
		if family == "" {
			continue
		}
		var refused uint64
		for _, count := range table.Stats["table_fulls"] {
			refused += count
		}
		setting := "net." + family + ".neigh.default.gc_thresh3"
		limit := c.host.SysctlNumber(setting)
		last, isKnown := c.overflows[family]
		if isKnown && refused > last.refused && limit <= last.limit {
			last.at = c.host.Now()
		} else if limit > last.limit {
			last.at = time.Time{}
		}
		if c.overflows[family] = (overflow{refused, last.at, limit}); c.host.Now().Sub(last.at) > lately {
			if isKnown {
				c.disproved = append(c.disproved, model.Key{Problem: neighbourTableFull, Subject: table.Filename})
			}
			continue
		}
		symptom := model.Symptom{Problem: neighbourTableFull, Subject: table.Filename, Summary: fmt.Sprintf(
			"The neighbour table, %s, has reached the %d entries that %s allows, so new addresses cannot be reached", table.Filename, limit, setting)}
		if family == "ipv4" {
			cgroups.Blame(&symptom, c.neighbourHolders().Largest(0), "has %d%% of them")
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

// neighbourHolders counts the entries of the node's interfaces and of each pod's network, which share one table.
func (c *check) neighbourHolders() cgroups.Usage {
	holders := cgroups.Usage{}
	entries, _ := c.fs.GatherARPEntries() // Then only pods are counted.
	for _, entry := range entries {
		holders["the interface "+entry.Device]++
	}
	node, _ := os.Stat(filepath.Join(c.host.Procfs, "1/net/arp"))
	for _, group := range cgroups.Open(c.host).Groups() {
		if pids := group.PIDs(); len(pids) > 0 {
			file := filepath.Join(c.host.Procfs, strconv.Itoa(pids[0]), "net/arp")
			if its, err := os.Stat(file); err == nil && !os.SameFile(its, node) {
				holders[group.Name] = countLines(file, "") - 1
			}
		}
	}
	return holders
}

// lines reads a file of the kernel's that may be large. One that cannot be read has none.
func lines(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		file, err := os.Open(name)
		if err != nil {
			return
		}
		defer file.Close()
		for scanner := bufio.NewScanner(file); scanner.Scan(); {
			if !yield(scanner.Text()) {
				return
			}
		}
	}
}

func countLines(name, prefix string) (count int64) {
	for line := range lines(name) {
		if strings.HasPrefix(line, prefix) {
			count++
		}
	}
	return count
}
