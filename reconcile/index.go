package reconcile

// few is how many things are quicker to search than to index.
const few = 16

// index narrows a search to the items with one key, so that a crowded case takes no quadratic time.
type index[T any] struct {
	all   []T
	byKey map[string][]T
}

func indexOf[T any](items []T, key func(T) string) index[T] {
	x := index[T]{all: items}
	if len(items) > few {
		x.byKey = map[string][]T{}
		for i := range items {
			k := key(items[i])
			x.byKey[k] = append(x.byKey[k], items[i])
		}
	}
	return x
}

// candidates returns, in their order, the items with a key, and maybe others.
func (x index[T]) candidates(key string) []T {
	if x.byKey == nil {
		return x.all
	}
	return x.byKey[key]
}

func providerIDOf(f Fact) string { return f.ProviderID }
