// Package progress reports what a review is doing to whoever waits for it.
package progress

// Activity is a piece of work that has started or, if Result is set, ended.
type Activity struct {
	Name   string
	Result string
}

// Func receives activities, from many goroutines. A nil Func ignores them.
type Func func(Activity)

// Begin reports that a piece of work has started, and returns the function that reports its end.
func (report Func) Begin(name string) (end func(result string)) {
	if report == nil {
		return func(string) {}
	}
	report(Activity{Name: name})
	return func(result string) { report(Activity{name, result}) }
}
