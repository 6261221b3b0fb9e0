package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestARestartAppearsOnceUnderItsPodsName(t *testing.T) {
	inRuntimesLog := model.Container{ID: "3c7a91f04be2d8565a0c1e7f92b4d6a8", Name: "cart"}
	inPodsLog := model.Container{Namespace: "shop", Pod: "cart-0", Name: "cart"}
	for _, order := range [][]model.Container{{inRuntimesLog, inPodsLog}, {inPodsLog, inRuntimesLog}} {
		s := live(t)
		s.start(order[0], 2, 10)
		s.start(order[1], 2, 11)
		var got []string
		for _, event := range s.History(at(20), time.Time{}).Events {
			got = append(got, event.Summary)
		}
		if want := "[shop/cart-0/cart restarted (restart 2)]"; fmt.Sprint(got) != want {
			t.Errorf("first %s: the timeline is %v, want %s", order[0], got, want)
		}
	}
}
