package podlog

// A batch, which ends with a commit, has at most so many lines and bytes. That
// bounds what is staged, and the time between two signs of life.
const batchSize, batchBytes = 2000, 1 << 20

// batch is the room that is left in one.
type batch struct{ lines, bytes int }

func newBatch() batch { return batch{batchSize, batchBytes} }

func (b *batch) take(length int) { b.lines, b.bytes = b.lines-1, b.bytes-length }

func (b *batch) isFull() bool { return b.lines <= 0 || b.bytes <= 0 }
