package sink

import (
	"regexp"
	"strings"
)

// sameColumns stands, in a view's list of columns, for those of an earlier view in the same file. A view does not inherit comments.
var sameColumns = regexp.MustCompile(`(?m)^    COLUMNS OF (\w+)$`)

func spellOutColumns(script string) string {
	return sameColumns.ReplaceAllStringFunc(script, func(line string) string {
		_, columns, _ := strings.Cut(script, " "+sameColumns.FindStringSubmatch(line)[1]+" (\n")
		columns, _, _ = strings.Cut(columns, "\n) AS")
		return columns
	})
}
