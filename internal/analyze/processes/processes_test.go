package processes

import (
	"slices"
	"strings"
	"testing"
)

const (
	head   = "  PID STAT  ELAPSED COMMAND\n"
	conmon = " /usr/bin/conmon -c 87dd959ae92f34ab -r /usr/bin/runc -e "
	probe  = conmon + "-T 5 --exec-process-spec /tmp/spec\n"
	hook   = conmon + "--exec-process-spec /tmp/spec\n"
)

func TestRead(t *testing.T) {
	const aux = "root  7 0.0 0.0 0 0 ? Z 10:00 0:00 "
	for name, test := range map[string]struct {
		listing string
		want    []string
	}{
		"healthy":               {head + "7 Ss 3" + probe + "8 Ss 2-01:00:00" + hook + "9 Z 1 [runc] <defunct>\n", nil},
		"other zombies":         {head + strings.Repeat("9 Z 100 [sh] <defunct>\n", 5), nil},
		"zombies after grep":    {aux + "[conmon] <defunct>\n" + aux + "[runc:[2:INIT]] <defunct>\n", []string{"ExecProcessLeak: 2 defunct conmon and runc processes have not been reaped"}},
		"past its timeout":      {head + "7 Ts 02:10" + probe, []string{"ExecProbeHang: An exec probe's conmon has run for 2m10s, long past its timeout"}},
		"piled up":              {strings.Repeat(aux+probe, 4), []string{"ExecProcessLeak: 4 conmons of exec probes have piled up in one container"}},
		"a row for each thread": {head + strings.Repeat("7 Ssl 3"+probe, 2) + strings.Repeat("8 Ssl 3"+probe, 2), nil},
		"only the last counts":  {strings.Repeat(head+"7 Ss 3"+probe, 5), nil},
	} {
		symptoms, _, err := Read(strings.NewReader(test.listing))
		var got []string
		for _, symptom := range symptoms {
			got = append(got, string(symptom.Problem)+": "+symptom.Summary)
		}
		if !IsListing([]byte(test.listing)) || err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: recognised %t, got %q and %v, want %q", name, IsListing([]byte(test.listing)), got, err, test.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(head + "7 Ts 1-02:10:00" + probe + "9 Z 1 [runc] <defunct>\n")
	f.Fuzz(func(t *testing.T, text string) {
		symptoms, lines, _ := Read(strings.NewReader(text))
		for _, symptom := range symptoms {
			if len(symptom.Evidence) == 0 || symptom.Evidence[0].Line > lines {
				t.Errorf("%+v has no evidence in the listing", symptom)
			}
		}
	})
}
