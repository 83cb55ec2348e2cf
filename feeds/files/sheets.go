package files

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
)

// foundTable is a sheet whose layout is known.
type foundTable struct {
	name string
	*table.Table
	layout layout
}

func (f *reading) readCSV(s source) error {
	found, err := layoutsWith(f.Options.Mapping).find(table.CSV(s.open))
	if err != nil {
		return err
	}
	found.name = s.name
	return f.readTables([]foundTable{found})
}

// readWorkbook reads the sheet that is asked for, or else each visible sheet with a known header.
func (f *reading) readWorkbook(name string, archive *zip.Reader) error {
	all, err := f.openWorkbook(archive)
	if err != nil {
		return err
	}
	m, asked := f.Options.Mapping, f.Options.Sheet
	if m != nil {
		asked = cmp.Or(asked, m.Sheet)
	}
	sheets := sheetsNamed(all, asked)
	var missing error
	if len(sheets) == 0 && asked != "" {
		missing = fmt.Errorf("the workbook has no sheet %q: it has %s", asked, namesOf(all))
		if f.Options.Sheet == "" { // it may be a report that is read beside the mapping's files
			m, sheets = nil, sheetsNamed(all, "")
		}
	}

	tables, unknown, err := layoutsWith(m).findAll(name, sheets)
	switch {
	case err != nil:
		return err
	case len(tables) == 0 && missing == nil && len(unknown) > 0:
		return unknown[0]
	case len(tables) == 0:
		return cmp.Or(missing, ErrEmpty)
	case len(tables) == 1:
		tables[0].name = name
	}
	for _, sheet := range unknown {
		f.notice("%s was skipped: it has no header that Tieout knows.", sheet.name)
	}
	return f.readTables(tables)
}

func (f *reading) openWorkbook(archive *zip.Reader) ([]table.Sheet, error) {
	f.unpacked += declaredSize(archive)
	sheets, err := table.Workbook(archive)
	return sheets, cmp.Or(err, f.countMembers(len(sheets)))
}

func (l layouts) findAll(workbook string, sheets []table.Sheet) (tables []foundTable, unknown []fileError, err error) {
	for _, sheet := range sheets {
		found, err := l.find(sheet)
		found.name = workbook + "[" + decode.Excerpt(sheet.Name, 100) + "]"
		switch {
		case err == nil:
			tables = append(tables, found)
		case isUnknownFormat(err):
			unknown = append(unknown, fileError{found.name, err})
		case !errors.Is(err, table.ErrNoRows):
			return nil, nil, inFile(found.name, err)
		}
	}
	return tables, unknown, nil
}

// sheetsNamed returns the visible sheets if there is no name.
func sheetsNamed(all []table.Sheet, name string) []table.Sheet {
	return slices.DeleteFunc(slices.Clone(all), func(s table.Sheet) bool {
		return name == "" && s.Hidden || name != "" && !strings.EqualFold(strings.TrimSpace(s.Name), name)
	})
}

func namesOf(sheets []table.Sheet) string {
	var names []string
	for _, s := range sheets {
		names = append(names, s.Name)
	}
	return decode.Excerpt(strings.Join(names, ", "), 300)
}
