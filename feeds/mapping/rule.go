package mapping

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
)

// Rule says how one field of an event is made.
type Rule struct {
	Field decode.Field
	// From gives the value. Without it, the value is Constant.
	From     *Expression
	Constant string
	// Values translates a value, by its lower case. Otherwise is for one that it lacks.
	Values    map[string]string
	Otherwise string
	// Scale moves an amount's decimal point that many places to the left.
	Scale int
	// Layout and Zone say how a time is written.
	Layout Layout
	Zone   *time.Location
}

// Skip is the translated value that leaves an event out.
const Skip = "skip"

var errSkip = errors.New(Skip)

func (r *Rule) text(scope Scope) (string, error) {
	if r.From == nil {
		return r.Constant, nil
	}
	value, err := scope.Value(r.From)
	if err != nil {
		return "", err
	}
	text, err := Text(value)
	if err != nil && r.Field == decode.FieldHTTPBody {
		body, err := json.Marshal(value)
		return string(body), err
	}
	if err != nil {
		return "", err
	}
	_, isTime := value.(time.Time)

	switch text = strings.TrimSpace(text); {
	case r.Values != nil:
		return r.translate(text)
	case text == "" || isTime:
		return text, nil
	case r.Scale != 0:
		return scaled(text, r.Scale), nil
	case r.Layout == (Layout{}) && r.Zone == nil, scope.rows != nil && scope.rows.readsDateCell(r.From):
	case scope.rows != nil: // the zone is applied once the type of the event is known
		return r.Layout.respell(text, nil)
	default:
		return r.Layout.respell(text, r.Zone)
	}
	return text, nil
}

func (r *Rule) translate(text string) (string, error) {
	translated, known := r.Values[strings.ToLower(text)]
	if !known {
		if text == "" && r.Otherwise != Skip {
			return "", nil // a misspelled member must not become whatever Otherwise says
		}
		if translated = r.Otherwise; translated == "" {
			return "", errors.New(decode.Quote(text) + " is not among the mapping's values: " + strings.Join(slices.Sorted(maps.Keys(r.Values)), ", "))
		}
	}
	if translated == Skip {
		return "", errSkip
	}
	return translated, nil
}

func scaled(number string, places int) string { return number + "e-" + strconv.Itoa(places) }
