package dial

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// InParallel does the work for 0 to count-1 at once. A panic comes out in the
// caller's goroutine, where it fails one source and not the agent.
func InParallel(count int, work func(i int)) {
	panics := make(chan error, count)
	var all sync.WaitGroup
	for i := 1; i < count; i++ {
		all.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					panics <- fmt.Errorf("%v\n%s", value, debug.Stack())
				}
			}()
			work(i)
		})
	}
	defer func() {
		if all.Wait(); len(panics) > 0 {
			panic(<-panics)
		}
	}()
	if count > 0 {
		work(0)
	}
}
