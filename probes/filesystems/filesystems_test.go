package filesystems

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

// newCheck puts the node's root on a device that the test has mounted too. It has 1000 blocks of 1 MiB.
func newCheck(t *testing.T, options string, usage *unix.Statfs_t, mounts ...string) (*hosttree.Node, *check) {
	t.Helper()
	own, err := procfs.GetMounts()
	if err != nil {
		t.Fatal(err)
	}
	n := hosttree.New(t)
	n.AddCgroups()
	for _, mount := range own {
		if mount.MountPoint == "/proc" {
			n.Mount(mount.MajorMinorVer, options, mounts...)
		}
	}
	usage.Bsize, usage.Blocks, usage.Files = 1<<20, 1000, 1000
	return n, &check{env: &probes.Env{Host: n.View(), Pace: dial.Pace{Speedup: 1}}, statfs: func(_ string, into *unix.Statfs_t) error {
		*into = *usage
		return nil
	}}
}

func TestSpaceAndInodes(t *testing.T) {
	for name, c := range map[string]struct {
		// free is for each minute in turn.
		free                  []uint64
		inodes                uint64
		eviction, mount, want string
	}{
		"where image collection keeps it": {free: []uint64{150}, inodes: 500},
		"near eviction":                   {free: []uint64{115}, inodes: 500, want: "12% of its space left, and the kubelet evicts pods below 10%"},
		"a lower threshold":               {free: []uint64{115}, inodes: 500, eviction: "{nodefs.available: 50Mi}"},
		"no threshold":                    {free: []uint64{30}, inodes: 500, eviction: "{memory.available: 1Gi}"},
		"few inodes":                      {free: []uint64{500}, inodes: 60, want: "6% of its inodes left"},
		"full":                            {free: []uint64{0}, inodes: 500, want: "DiskFull: The file system / (vda1), which holds"},
		"an image pull":                   {free: []uint64{900, 900, 700, 500, 300, 300}, inodes: 500},
		"a slow fall":                     {free: []uint64{500, 499, 498, 497, 496, 495}, inodes: 500},
		"a steady fall":                   {free: []uint64{700, 650, 600, 550, 500, 450}, inodes: 500, want: "at the present rate that is reached in 8 minutes"},
		"read-only":                       {free: []uint64{500}, inodes: 500, mount: "ro", want: "FilesystemReadOnly"},
		"read-only after an error":        {free: []uint64{500}, inodes: 500, mount: "rw,emergency_ro", want: "is read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			usage := &unix.Statfs_t{Ffree: c.inodes}
			n, check := newCheck(t, "x,"+c.mount, usage)
			n.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\nevictionHard: "+c.eviction)
			var last probes.Outcome
			for _, usage.Bavail = range c.free {
				last, n.Now = check.Check(t.Context()), n.Now.Add(time.Minute)
			}
			n.Expect(last, c.want)
		})
	}
}

func TestTheLargestLogIsNamed(t *testing.T) {
	n, check := newCheck(t, "rw", &unix.Statfs_t{Bavail: 995})
	check.statfs = func(_ string, into *unix.Statfs_t) error {
		*into = unix.Statfs_t{Bsize: 1 << 20, Blocks: 5}
		return nil
	}
	n.Write("/var/log/pods/batch_export-7_0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/work/0.log", strings.Repeat("x", 3<<20))
	n.Expect(check.Check(t.Context()), "no space left; the logs of batch/export-7 take 3 MiB")
}

func TestAHungMountHoldsUpNothing(t *testing.T) {
	n, check := newCheck(t, "rw", &unix.Statfs_t{})
	check.env.Speedup, check.statfs = 1000, func(string, *unix.Statfs_t) error {
		<-t.Context().Done()
		return nil
	}
	for range 2 {
		n.Expect(check.Check(t.Context()), "MountHung: The file system /")
	}
}

func TestAKubeletThatWaitsWithoutRunningIsStuckOnAVolume(t *testing.T) {
	n, check := newCheck(t, "rw", &unix.Statfs_t{Bavail: 500, Ffree: 500}, "30 20 0:90 / /var/lib/kubelet/pods/a/volumes/b rw - nfs4 192.0.2.9:/uploads rw")
	n.Write("/proc/7/task/8/stat", "8 (kubelet) D 1"+strings.Repeat(" 0", 48))
	for _, step := range []struct{ switches, want string }{{"5", ""}, {"6", ""}, {"6", "the only remote mount is 192.0.2.9:/uploads (nfs4)"}} {
		n.Write("/proc/7/task/8/status", "voluntary_ctxt_switches:\t"+step.switches+"\n")
		n.Expect(check.Check(t.Context()), step.want)
	}
}
