package scan

// A crew runs tasks on a few goroutines that last. One for each task would have
// to grow its stack each time.
type crew struct {
	tasks chan func()
	// vacancies is how many goroutines have yet to start, since most logs need only one.
	vacancies int
}

func newCrew(size int) *crew {
	return &crew{tasks: make(chan func(), maxInFlight), vacancies: size}
}

func (c *crew) run(task func()) {
	if c.vacancies > 0 {
		c.vacancies--
		go func() {
			for next := range c.tasks {
				next()
			}
		}()
	}
	c.tasks <- task
}

// dismiss ends the goroutines once they have run every task.
func (c *crew) dismiss() { close(c.tasks) }
