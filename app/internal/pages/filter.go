package pages

import (
	"net/url"
	"slices"

	"wavegate/internal/lists"
)

// labels are those that rows can be filtered by, in the order in which they are offered.
var labels = []string{"waiting", "blocked", "unachievable", "in-progress", "reviewing", "queued", "pending", "validated", "landed", "ended"}

// filter is a list of rows, narrowed to one label if the address asks for that.
type filter struct {
	Label   string // empty for none
	Rows    []*row
	Options []filterOption
}

type filterOption struct {
	link
	Count  int
	Chosen bool
}

// filterRows applies the address's "state" to all rows. Without one it keeps the usual rows, which go by title.
func (req request) filterRows(all []*row, title string, usual []*row) filter {
	f := filter{Rows: usual}
	if asked := req.URL.Query().Get("state"); slices.Contains(labels, asked) {
		f.Label = asked
	}
	address := func(label string) string {
		query := url.Values{}
		for name, value := range map[string]string{"state": label, "page": req.URL.Query().Get("page")} {
			if value != "" {
				query.Set(name, value)
			}
		}
		return (&url.URL{Path: req.URL.Path, RawQuery: query.Encode()}).String()
	}
	f.Options = []filterOption{{link{title, address("")}, len(usual), f.Label == ""}}
	for _, label := range labels {
		rows := lists.Filter(all, func(r *row) bool { return r.Label() == label })
		if label == f.Label {
			f.Rows = rows
		}
		if label == f.Label || len(rows) > 0 {
			f.Options = append(f.Options, filterOption{link{label, address(label)}, len(rows), label == f.Label})
		}
	}
	return f
}
