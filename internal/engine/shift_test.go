package engine

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// storedTimes collects every time below value, under its path, as it is encoded.
func storedTimes(value reflect.Value, path string, into map[string]string) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			storedTimes(value.Elem(), path, into)
		}
	case reflect.Slice:
		for i := range value.Len() {
			storedTimes(value.Index(i), fmt.Sprint(path, "/", i), into)
		}
	case reflect.Map:
		for key, element := range value.Seq2() {
			storedTimes(element, fmt.Sprint(path, "/", key), into)
		}
	case reflect.Struct:
		if value.Type() != reflect.TypeFor[time.Time]() {
			for i := range value.NumField() {
				storedTimes(value.Field(i), path+"/"+value.Type().Field(i).Name, into)
			}
		} else if !value.IsZero() {
			into[path] = fmt.Sprint(value)
		}
	default:
	}
}

func TestSettingTheClockMovesEveryStoredTime(t *testing.T) {
	for seed := range uint64(seeds) {
		s := live(t)
		s.Observe(model.Manifests{Pods: []model.StaticPod{{Component: model.Etcd, EditedAt: epoch}}})
		for _, o := range chaos(seed, "") {
			s.Observe(o)
		}
		before, after := map[string]string{}, map[string]string{}
		storedTimes(reflect.ValueOf(s.Engine.node("")), "", before)
		s.Shift(time.Hour)
		storedTimes(reflect.ValueOf(s.Engine.node("")), "", after)
		for path, encoded := range after {
			// That one is kept to recognise the edit when its source repeats it.
			if encoded == before[path] && !strings.HasSuffix(path, "StaticPod/EditedAt") {
				t.Fatalf("seed %d: %s did not move", seed, path)
			}
		}
	}
}

func TestAnEditBeforeTheClockWasSetStillExplainsARefusal(t *testing.T) {
	const hour = 3600
	s := live(t)
	manifests := model.Manifests{Watched: true, Pods: []model.StaticPod{{
		Path: "/m/etcd.yaml", Component: model.Etcd, Edit: "+ --typo", EditedAt: at(0), Flags: []model.Flag{{Name: "typo", Line: 3}},
	}}}
	s.Observe(manifests)
	s.Shift(time.Hour)
	s.Observe(manifests)
	refusal := proof("StaticPodBadCommand", etcdPod)
	refusal.Flag = "typo"
	s.log(refusal, hour+30)
	if f := s.Report(at(hour + 30)).Findings[0]; !f.Since.Equal(at(hour)) || f.Evidence[len(f.Evidence)-1].Kind != model.DiffEvidence {
		t.Errorf("got %+v", f)
	}
}
