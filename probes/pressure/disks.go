package pressure

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs/blockdevice"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
)

// busyRate is the bytes a second from which one user can be why a disk is slow.
const busyRate = 1 << 20

// disks follows the devices under the node's own directories.
type disks struct {
	all      map[string]*disk
	listedAt time.Time
	busiest  *disk
}

type disk struct {
	holds []string
	// samples are those of the latest window, oldest first.
	samples []diskSample
	busy    float64
}

type diskSample struct {
	at time.Time
	blockdevice.Diskstats
}

// look returns a symptom for each disk that is slow or does not answer.
func (d *disks) look(view *host.View, now time.Time) (symptoms []model.Symptom) {
	if now.Sub(d.listedAt) >= time.Minute {
		d.list(view, now)
	}
	fs, err := blockdevice.NewFS(view.Procfs, view.Procfs)
	if err != nil || len(d.all) == 0 {
		return nil
	}
	stats, _ := fs.ProcDiskstats() // Then there is nothing to compare.
	d.busiest = nil
	for _, stat := range stats {
		if one := d.all[fmt.Sprintf("%d:%d", stat.MajorNumber, stat.MinorNumber)]; one != nil {
			symptoms = append(symptoms, one.add(diskSample{now, stat})...)
			if d.busiest == nil || one.busy > d.busiest.busy {
				d.busiest = one
			}
		}
	}
	return symptoms
}

func (d *disks) list(view *host.View, now time.Time) {
	mounts, _ := view.Mounts() // The check of file systems says why not.
	listed := map[string]*disk{}
	for _, f := range view.Filesystems(mounts) {
		if !strings.HasPrefix(f.MajorMinorVer, "0:") {
			if listed[f.MajorMinorVer] = d.all[f.MajorMinorVer]; listed[f.MajorMinorVer] == nil {
				listed[f.MajorMinorVer] = &disk{}
			}
			listed[f.MajorMinorVer].holds = f.Holds
		}
	}
	d.all, d.listedAt = listed, now
}

// numbers gives the devices as cgroups count them: a partition under its whole disk.
func (d *disks) numbers() (all []string) {
	for number := range d.all {
		if _, err := os.Stat(filepath.Join("/sys/dev/block", number, "partition")); err == nil {
			whole, _ := os.ReadFile("/sys/dev/block/" + number + "/../dev") // The link must be followed first.
			number = strings.TrimSpace(string(whole))
		}
		all = append(all, number)
	}
	return all
}

func (d *disk) add(now diskSample) []model.Symptom {
	const slow, saturated = time.Second, 0.85
	d.samples = append(d.samples, now)
	for len(d.samples) > 2 && now.at.Sub(d.samples[1].at) >= window {
		d.samples = d.samples[1:]
	}
	before := d.samples[0]
	elapsed := now.at.Sub(before.at)
	if elapsed <= 0 || now.IOsTotalTicks < before.IOsTotalTicks {
		return nil
	}
	d.busy = float64(now.IOsTotalTicks-before.IOsTotalTicks) / float64(elapsed.Milliseconds())
	done := now.ReadIOs + now.WriteIOs - before.ReadIOs - before.WriteIOs
	if done == 0 {
		if elapsed >= window && now.IOsInProgress > 0 && before.IOsInProgress > 0 {
			return []model.Symptom{d.symptom("has stopped completing requests")}
		}
		return nil
	}
	wait := time.Duration((now.ReadTicks+now.WriteTicks-before.ReadTicks-before.WriteTicks)/done) * time.Millisecond //nolint:gosec // It is a few seconds.
	if wait < slow || d.busy < saturated {
		return nil
	}
	return []model.Symptom{d.symptom(fmt.Sprintf("is saturated, and a request takes %.1f s", wait.Seconds()))}
}

func (d *disk) symptom(what string) model.Symptom {
	name := d.samples[0].DeviceName
	return model.Symptom{Problem: diskSlow, Subject: name, Summary: fmt.Sprintf("The disk %s, which holds %s, %s", name, model.List(d.holds), what)}
}
