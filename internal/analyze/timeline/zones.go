package timeline

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

func (c *clocks) placeZone(track *Track) {
	const overridden = "; --timezone overrides this"
	// A container's clock is in UTC, whatever the host's is.
	inPod := track.Place.Container.Pod != ""
	siblings := c.byNode[track.node]
	switch {
	case c.Zone != nil && !inPod:
		track.zone = c.Zone
	case track.HasOffset:
		track.shift = -track.Offset
	case inPod:
	default:
		if zone, known := hostZone(siblings); known && (zone == 0 || !isContainerised(track)) {
			track.shift = -zone - track.Skew
			c.notes.add(track, "no time zone: took %s from the node's other lines"+overridden, zoneName(-track.shift))
			return
		}
		track.shift = -track.Skew
		if correction := misalignment(track, siblings); correction != 0 {
			track.shift -= correction
			c.notes.add(track, "no time zone: assumed %s, so that it ends when the node's other logs do"+overridden, zoneName(-track.shift))
		} else if ahead := aheadOfSaving(siblings); ahead > 0 && track.Skew == 0 && !isContainerised(track) {
			track.shift = -ahead
			c.notes.add(track, "no time zone: assumed %s, since in UTC it would end after it was saved"+overridden, zoneName(ahead))
		} else if track.Skew != 0 {
			c.notes.add(track, "no time zone: assumed %s, which puts the kubelet's own headers in UTC"+overridden, zoneName(-track.shift))
		} else {
			c.notes.add(track, "no time zone: assumed UTC"+overridden)
		}
	}
}

// isContainerised recognises the bare output of a program that runs in a pod.
func isContainerised(track *Track) bool {
	return track.Host == "" && track.Place.Writer.IsControlPlane()
}

// hostZone is the zone of the host's own programs, if one of its logs shows it.
func hostZone(tracks []*Track) (zone time.Duration, known bool) {
	for _, track := range tracks {
		switch {
		case track.HostZone != 0:
			return track.HostZone, true
		case track.HasOffset && track.Host != "":
			zone, known = track.Offset-track.Skew, true
		}
	}
	return zone, known
}

// misalignment is the whole number of half hours by which track runs ahead of the
// node's zoned logs. Logs that were saved together end together, so it is 0
// unless the agreement is too close for chance.
func misalignment(track *Track, siblings []*Track) time.Duration {
	const step, furthest = 30 * time.Minute, 14 * time.Hour
	isZoned := func(t *Track) bool { return t.Kind == logline.Zoned && t.Role == Log }
	last := latest(siblings, isZoned)
	if last == nil {
		return 0
	}
	ahead := track.end().Sub(last.end())
	whole := ahead.Round(step)
	startsAgree := slices.ContainsFunc(siblings, func(t *Track) bool {
		return isZoned(t) && (track.start().Sub(t.start())-whole).Abs() <= 5*time.Minute
	})
	if rest := (ahead - whole).Abs(); whole.Abs() > step && whole.Abs() <= furthest &&
		(rest <= 20*time.Second || rest <= 5*time.Minute && startsAgree) {
		return whole
	}
	return 0
}

// aheadOfSaving is the least zone in which none of a node's logs without one ends after
// its file was saved.
func aheadOfSaving(tracks []*Track) (zone time.Duration) {
	const step, slack, furthest = 30 * time.Minute, 2 * time.Minute, 14 * time.Hour
	for _, track := range tracks {
		if (track.Kind == logline.Yearless || track.Kind == logline.Local) && !track.Modified.IsZero() {
			if ahead := track.end().Add(-track.shift).Sub(track.Modified) - slack; ahead > 0 && ahead < furthest {
				zone = max(zone, ahead.Truncate(step)+step)
			}
		}
	}
	return zone
}

func zoneName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(offset.Seconds()))).Format("UTC-07:00")
}
