package engine

// recent is a map that remembers at least its last limit keys, and at most
// twice as many.
type recent[K comparable, V any] struct {
	limit      int
	young, old map[K]V
}

func newRecent[K comparable, V any](limit int) *recent[K, V] {
	return &recent[K, V]{limit: limit, young: map[K]V{}}
}

func (r *recent[K, V]) get(key K) (V, bool) {
	if value, ok := r.young[key]; ok {
		return value, true
	}
	value, ok := r.old[key]
	return value, ok
}

func (r *recent[K, V]) put(key K, value V) {
	if _, ok := r.young[key]; !ok && len(r.young) >= r.limit {
		r.young, r.old = map[K]V{}, r.young
	}
	delete(r.old, key)
	r.young[key] = value
}

func (r *recent[K, V]) values() []V {
	all := make([]V, 0, len(r.young)+len(r.old))
	for _, generation := range []map[K]V{r.old, r.young} {
		for _, value := range generation {
			all = append(all, value)
		}
	}
	return all
}
