package resident

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

func TestOnlyUnchangedReadOnlyPagesOfTheBinaryAreChosen(t *testing.T) {
	mapping := func(header string, anonymous, swapped int) string {
		return fmt.Sprintf("%s\nRss:      64 kB\nAnonymous:    %d kB\nSwap:    %d kB\nVmFlags: rd mr\n", header, anonymous, swapped)
	}
	smaps := mapping("1000-2000 r-xp 00000000 fe:00 7     /opt/my agent", 0, 0) +
		mapping("2000-3000 r--p 00001000 fe:00 7     /opt/my agent", 0, 0) +
		mapping("3000-4000 r--p 00002000 fe:00 7     /opt/my agent", 4, 0) +
		mapping("4000-5000 r--p 00003000 fe:00 7     /opt/my agent", 0, 4) +
		mapping("5000-6000 rw-p 00004000 fe:00 7     /opt/my agent", 0, 0) +
		mapping("6000-7000 r--p 00000000 fe:00 8     /mnt/opt/my agent", 0, 0) +
		mapping("7000-8000 r--p 00000000 00:00 0 ", 0, 0)
	if got, want := unchangedSpans(smaps, "/opt/my agent"), []span{{0x1000, 0x2000}, {0x2000, 0x3000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestTheKernelsOwnListHasSuchPagesAndLosingThemIsHarmless(t *testing.T) {
	for range 2 {
		binary, _ := os.Readlink("/proc/self/exe")
		smaps, err := os.ReadFile("/proc/self/smaps")
		if err != nil || len(unchangedSpans(string(smaps), binary)) == 0 {
			t.Fatalf("no unchanged mapping of %s: %v", binary, err)
		}
		Release()
	}
}
