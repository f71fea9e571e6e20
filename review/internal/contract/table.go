package contract

var (
	probeColumn    = wordSet(`probe command`)
	trackingColumn = wordSet(`id no nr n ac ref done status state priority owner met`)
)

// fromTable makes a criterion of each row, from the columns that say something.
func fromTable(rows [][]string) (found []Criterion) {
	header := rows[0]
	for _, row := range rows[1:] {
		var it item
		var probe []string
		for i, cell := range row {
			switch name := fold(header[i]); {
			case isBlank(cell) || checkbox.ReplaceAllString(cell, "") == "":
			case probeColumn.MatchString(name):
				probe = []string{"probe: " + cell}
			case len(row) > 1 && (trackingColumn.MatchString(name) || name == "") && len(cell) < 16:
			case scenario.MatchString(name) || nextStep.MatchString(name):
				it.lines = append(it.lines, header[i]+" "+cell)
			case len(it.lines) > 0:
				it.lines = append(it.lines, "— "+cell)
			default:
				it.lines = append(it.lines, cell)
			}
		}
		it.lines = append(it.lines, probe...)
		found = append(found, fromItems([]item{it}, "", nil)...)
	}
	return found
}
