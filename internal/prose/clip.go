package prose

import "strings"

// Clip cuts a text to at most limit bytes, between characters, and adds a line that says so.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "\n(cut for length)\n"
}
