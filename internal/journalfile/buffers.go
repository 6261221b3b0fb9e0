package journalfile

// equippedReaders is well above the files that journald writes at one time.
const equippedReaders = 16

// Buffers is the memory of any number of readers that one goroutine uses in turn.
// The zero value is ready to use.
type Buffers struct {
	// These serve one call at a time.
	names    names
	stored   []byte
	expander expander

	// equipped are the readers that have a window and a cache, and oldest is the
	// one that has had them longest.
	equipped [equippedReaders]*Reader
	oldest   int
}

// equip gives r a window and a cache, if need be another reader's. That reader
// keeps its place and its current entry.
func (b *Buffers) equip(r *Reader) {
	if from := b.equipped[b.oldest]; from == nil {
		r.data.cache = new([cacheSize]cachedField)
	} else {
		if from.data.cached > 0 {
			clear(from.data.cache[:])
		}
		r.window, r.data.cache = from.window[:0], from.data.cache
		from.window, from.data = nil, dataReader{candidates: from.data.candidates}
	}
	b.equipped[b.oldest], b.oldest = r, (b.oldest+1)%len(b.equipped)
}
