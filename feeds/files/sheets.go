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
	for _, part := range archive.File {
		if f.unpacked += int64(min(part.UncompressedSize64, maxUnpackedBytes+1)); f.unpacked > maxUnpackedBytes {
			return errTooLarge
		}
	}
	all, err := table.Workbook(archive)
	if err != nil {
		return err
	}
	known, sheets := layoutsWith(f.Options.Mapping), sheetsNamed(all, f.Options.Sheet)
	missing := fmt.Errorf("the workbook has no sheet %q: it has %s", f.Options.Sheet, namesOf(all))
	if m := f.Options.Mapping; f.Options.Sheet == "" && m != nil && m.Sheet != "" {
		missing = fmt.Errorf("the workbook lacks the mapping's sheet %q: it has %s", m.Sheet, namesOf(all))
		if named := sheetsNamed(all, m.Sheet); len(named) > 0 {
			sheets, missing = named, nil
		} else {
			known = layoutsWith(nil) // this may be a report that is read beside the mapping's files
		}
	} else if f.Options.Sheet == "" || len(sheets) > 0 {
		missing = nil
	}

	var tables []foundTable
	var skipped []fileError
	for _, sheet := range sheets {
		found, err := known.find(sheet)
		found.name = name + "[" + sheet.Name + "]"
		switch _, isUnknown := errors.AsType[unknownFormatError](err); {
		case isUnknown:
			skipped = append(skipped, fileError{found.name, err})
		case err == nil:
			tables = append(tables, found)
		case !errors.Is(err, table.ErrNoRows):
			return inFile(found.name, err)
		}
	}
	switch {
	case len(tables) == 0 && missing == nil && len(skipped) > 0:
		return skipped[0]
	case len(tables) == 0:
		return cmp.Or(missing, ErrEmpty)
	case len(tables) == 1:
		tables[0].name = name
	}
	for _, sheet := range skipped {
		if f.Skipped != nil {
			f.Skipped(sheet.name, "it has no header that Tieout knows")
		}
	}
	return f.readTables(tables)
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
