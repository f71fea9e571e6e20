package lang

import (
	"slices"
	"testing"
)

func TestUnreadParameters(t *testing.T) {
	for source, want := range map[Source][]Parameter{
		{"a.py", "def due(days=(), late=False):\n    # late\n    return days\n"}:                 {{"late", "due", 1}},
		{"a.py", "def due(day: int, late: bool = False) -> int:\n    return day + late\n"}:       nil,
		{"a.py", "def due(day, late=False):\n    return send(**locals())\n"}:                     nil,
		{"a.js", "\nexport function due(day, { late = false } = {}) {\n  return day;\n}\n"}:      {{"late", "due", 2}},
		{"a.js", "function due(day, late) {\n  return `${day}${late}`;\n}\n"}:                    nil,
		{"a.go", "func (c Cart) due(day int, late bool) (int, error) {\n\treturn day, nil\n}\n"}: {{"late", "due", 1}},
		{"a.rb", "def due(day, late: false)\n  day\nend\n"}:                                      {{"late", "due", 1}},
		{"a.rs", "pub fn due(day: u8, late: bool) -> u8 {\n    day\n}\n"}:                        {{"late", "due", 1}},
		{"a.rs", "trait Due {\n    fn due(day: u8, late: bool) -> u8;\n}\n"}:                     nil,
	} {
		if got := source.UnreadParameters(); !slices.Equal(got, want) {
			t.Errorf("%s: want %v, got %v", source.Text, want, got)
		}
	}
}
