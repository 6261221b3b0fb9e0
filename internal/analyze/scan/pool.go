package scan

// A workerPool runs tasks on a few long-lived goroutines. A new goroutine for
// each task would have to grow its stack each time.
type workerPool struct {
	tasks chan func()
	// unstarted is how many goroutines have yet to start, since most logs need only one.
	unstarted int
}

func newWorkerPool(size int) *workerPool {
	return &workerPool{tasks: make(chan func(), maxInFlight), unstarted: size}
}

func (p *workerPool) run(task func()) {
	if p.unstarted > 0 {
		p.unstarted--
		go func() {
			for next := range p.tasks {
				next()
			}
		}()
	}
	p.tasks <- task
}

// close ends the goroutines once they have run every task.
func (p *workerPool) close() { close(p.tasks) }
