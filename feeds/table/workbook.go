package table

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
)

// The limits on what is held of a workbook. Its rows are not held.
const (
	maxPartBytes   = 32 << 20
	maxSharedBytes = 128 << 20
)

const workbookPart = "xl/workbook.xml"

// workbook is what the sheets of an XLSX file share.
type workbook struct {
	archive  *zip.Reader
	from1904 bool
	formats  []cellFormat
	// shared holds the shared strings end to end, and sharedEnds where each one stops.
	shared     strings.Builder
	sharedEnds []uint32
}

// IsWorkbook reports whether a zip archive is an XLSX file.
func IsWorkbook(archive *zip.Reader) bool { return findPart(archive, workbookPart) != nil }

func findPart(archive *zip.Reader, name string) *zip.File {
	for _, file := range archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), name) {
			return file
		}
	}
	return nil
}

// Workbook returns the sheets of an XLSX file.
func Workbook(archive *zip.Reader) ([]Sheet, error) {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	w := &workbook{archive: archive}
	err := cmp.Or(w.readPart(workbookPart, &index), w.readPart("xl/_rels/workbook.xml.rels", &links))
	w.from1904 = index.Properties.From1904

	var styles, shared string
	parts := map[string]string{}
	for _, link := range links.All {
		part, isAbsolute := strings.CutPrefix(link.Target, "/")
		if !isAbsolute {
			part = path.Join("xl", part)
		}
		switch path.Base(link.Type) {
		case "worksheet":
			parts[link.ID] = part
		case "styles":
			styles = part
		case "sharedStrings":
			shared = part
		}
	}
	if err == nil && styles != "" {
		err = w.readFormats(styles)
	}
	if err == nil && shared != "" {
		err = w.readShared(shared)
	}
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read: %w", err)
	}
	var sheets []Sheet
	taken := map[string]bool{} // a part's size counts once, so it is read once
	for _, s := range index.Sheets {
		if part, hasCells := parts[s.Link]; hasCells {
			if taken[strings.ToLower(part)] {
				return nil, errors.New("the workbook cannot be read: two sheets share their cells")
			}
			taken[strings.ToLower(part)] = true
			open := func() (grid, error) {
				tokens, err := w.openPart(part)
				return &sheetGrid{workbook: w, tokens: tokens}, err
			}
			sheets = append(sheets, Sheet{Name: s.Name, Hidden: s.State != "" && s.State != "visible", readings: []func() (grid, error){open}})
		}
	}
	return sheets, nil
}

func (w *workbook) openPart(name string) (*tokens, error) {
	file := findPart(w.archive, name)
	if file == nil {
		return nil, fmt.Errorf("%s is missing", name)
	}
	content, err := file.Open()
	return newTokens(content), err
}

// readPart reads a small part whole.
func (w *workbook) readPart(name string, into any) error {
	part, err := w.openPart(name)
	if err != nil {
		return err
	}
	return xml.NewTokenDecoder(part).Decode(into)
}

func (w *workbook) readShared(name string) error {
	part, err := w.openPart(name)
	for err == nil {
		var element xml.StartElement
		if element, err = part.nextElement(); err != nil || element.Name.Local != "si" {
			continue
		}
		var text string
		text, _, err = part.textUntil("si")
		w.shared.WriteString(text)
		if w.sharedEnds = append(w.sharedEnds, uint32(w.shared.Len())); w.shared.Len()+4*len(w.sharedEnds) > maxSharedBytes {
			return fmt.Errorf("its text is over the limit of %d MiB: save it as CSV", maxSharedBytes>>20)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (w *workbook) sharedString(index int) string {
	start := uint32(0)
	if index > 0 {
		start = w.sharedEnds[index-1]
	}
	return w.shared.String()[start:w.sharedEnds[index]]
}

// cellFormat is what a number format says about a number's meaning.
type cellFormat struct {
	hasDate, hasClock bool
	// padTo is the width of a format such as 00000, which shows an id's leading zeros.
	padTo int
}

func (w *workbook) readFormats(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := w.readPart(name, &styles)
	custom := map[int]cellFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = formatOf(f.Code)
	}
	for _, f := range styles.Cells {
		known, isCustom := custom[f.ID]
		if !isCustom {
			known = cellFormat{hasDate: f.ID >= 14 && f.ID <= 17 || f.ID == 22, hasClock: f.ID >= 18 && f.ID <= 22 || f.ID >= 45 && f.ID <= 47}
		}
		w.formats = append(w.formats, known)
	}
	return err
}

var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

func formatOf(code string) cellFormat {
	if strings.Trim(code, "0") == "" {
		return cellFormat{padTo: min(len(code), 64)}
	}
	letters := strings.ToLower(formatLiterals.ReplaceAllString(code, ""))
	if strings.ContainsAny(letters, "#?") || strings.Contains(letters, "standard") {
		return cellFormat{}
	}
	return cellFormat{hasDate: strings.ContainsAny(letters, "yd"), hasClock: strings.Contains(letters, ":")}
}
