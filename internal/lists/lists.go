// Package lists has the operations on slices that package slices lacks. None changes its arguments.
package lists

// Filter returns the items that pass the test, or nil if none does.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Unique returns the first occurrence of each item, in order.
func Unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Filter(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

// Without returns what is left of a when each item of b has cancelled one equal item.
func Without[T comparable](a, b []T) []T {
	count := map[T]int{}
	for _, item := range b {
		count[item]++
	}
	return Filter(a, func(item T) bool {
		count[item]--
		return count[item] < 0
	})
}

// Covers reports whether all holds every item of some, at least as often as some does.
func Covers[T comparable](all, some []T) bool { return len(Without(some, all)) == 0 }
