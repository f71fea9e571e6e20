package contract

import (
	"strings"

	"wavegate/review/internal/input"
)

// CheckGiven returns an InputError for an issue file that holds only white space. Parse accepts one,
// because an issue on GitHub may be no more than its title.
func CheckGiven(file input.File) error {
	if text, err := file.Text(); err == nil && strings.TrimSpace(text) == "" {
		return file.Error(0, "the issue is empty", "write what it asks for, or check that this is the right file")
	}
	return nil
}
