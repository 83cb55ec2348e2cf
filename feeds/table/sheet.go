package table

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/feeds/decode"
)

// sheetGrid streams the rows of one sheet of a workbook.
type sheetGrid struct {
	*workbook
	tokens *tokens
	row    int64
}

func (g *sheetGrid) next(row *Row) error {
	for {
		element, err := g.tokens.nextElement()
		if err != nil {
			return err
		}
		if element.Name.Local == "row" {
			g.row = max(g.row+1, int64(atoi(attribute(element, "r"))))
			row.Number = g.row
			if err := g.readCells(row); err != nil {
				return fmt.Errorf("row %d of the sheet cannot be read: %w", g.row, err)
			}
			return nil
		}
	}
}

func (g *sheetGrid) readCells(row *Row) error {
	for size := 0; ; {
		token, err := g.tokens.next()
		switch token := token.(type) {
		case nil:
			return err
		case xml.EndElement:
			if token.Name.Local == "row" {
				return nil
			}
		case xml.StartElement:
			if token.Name.Local != "c" {
				continue
			}
			column := columnOf(attribute(token, "r"), len(row.cells))
			if column < len(row.cells) || column >= mostColumns {
				return errors.New("a cell is out of place")
			}
			text, kind, err := g.readCell(token)
			if err != nil {
				return err
			}
			if size += len(text); size > decode.MaxRecordBytes { // shared text takes no room in the sheet
				return errTooLong
			}
			for len(row.cells) < column {
				row.cells, row.kinds = append(row.cells, ""), append(row.kinds, textCell)
			}
			row.cells, row.kinds = append(row.cells, text), append(row.kinds, kind)
		}
	}
}

// columnOf reads a reference such as C12. A cell with none follows the one before.
func columnOf(reference string, following int) int {
	column := 0
	for i := 0; i < len(reference) && reference[i] >= 'A' && column <= mostColumns; i++ {
		column = column*26 + int(reference[i]&^0x20-'A') + 1
	}
	if column == 0 {
		return following
	}
	return column - 1
}

func (g *sheetGrid) readCell(cell xml.StartElement) (string, kind, error) {
	text, isFormula, err := g.tokens.textUntil("c")
	switch cellType := attribute(cell, "t"); {
	case err != nil:
		return "", textCell, err
	case text == "" && isFormula && cellType != "str":
		return "#NOT CALCULATED!", textCell, nil
	case text == "":
	case cellType == "s":
		index, err := strconv.Atoi(text)
		if err != nil || index < 0 || index >= len(g.sharedEnds) {
			return "", textCell, errors.New("a cell's text is missing from the workbook")
		}
		text = g.sharedString(index)
	case cellType == "b":
		text = strconv.FormatBool(text == "1")
	case cellType == "d":
		return text, dateCell, nil
	case cellType == "" || cellType == "n":
		var format cellFormat
		if style := atoi(attribute(cell, "s")); style >= 0 && style < len(g.formats) {
			format = g.formats[style]
		}
		text, kind := g.showNumber(strings.TrimSpace(text), format)
		return text, kind, nil
	}
	return text, textCell, nil
}

// showNumber spells a number without an exponent, and a date in ISO 8601.
func (g *sheetGrid) showNumber(text string, format cellFormat) (string, kind) {
	if format.hasDate || format.hasClock {
		t, isDay := fromSerial(text, g.from1904)
		switch t.HasClock = t.HasClock || format.hasClock; {
		case isDay && !format.hasDate && t.Wall.Year() < 1905:
			return t.Wall.Format(time.TimeOnly), dateCell
		case isDay:
			return t.String(), dateCell
		}
	}
	if strings.ContainsAny(text, "eE") || strings.HasSuffix(text, ".0") {
		const farthest = 40
		if value, err := decimal.NewFromString(text); err == nil && max(value.Exponent(), -value.Exponent()) <= farthest {
			text = value.String()
		}
	}
	if len(text) < format.padTo && allDigits(text) {
		text = strings.Repeat("0", format.padTo-len(text)) + text
	}
	if g.from1904 {
		return text, numberCell1904
	}
	return text, numberCell
}
