package host

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// EvictsBelow returns the amount at which the kubelet evicts for a signal, out of the
// given whole. usual is the kubelet's default, as a percentage.
func (k *Kubelet) EvictsBelow(signal string, usual, whole float64) float64 {
	thresholds := k.settings.EvictionHard
	if flag, isSet := k.flags["eviction-hard"]; isSet {
		thresholds = map[string]string{}
		for item := range strings.SplitSeq(flag, ",") {
			name, value, _ := strings.Cut(item, "<")
			thresholds[name] = value
		}
	}
	value, isSet := thresholds[signal]
	if percentage, ok := strings.CutSuffix(value, "%"); ok {
		// The kubelet takes 100% to mean never.
		if percent, err := strconv.ParseFloat(percentage, 64); err == nil && percent < 100 {
			return whole * percent / 100
		}
		return 0
	}
	if quantity, err := resource.ParseQuantity(value); err == nil {
		return quantity.AsApproximateFloat64()
	}
	// Setting one threshold switches the others off. k3s has lower ones of its own.
	if !isSet && (thresholds != nil || !k.WasSeenRunning()) {
		return 0
	}
	return whole * usual / 100
}
