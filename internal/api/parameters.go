package api

import (
	"slices"
	"strconv"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/desk"
)

// parameter is one of a query or a path, tied to a field.
type parameter struct {
	name, help        string
	choices           []string
	isNumber, repeats bool
	// set is called with each value that is given, and values returns those to send.
	set    func(string) error
	values func() []string
}

func text[T ~string](field *T, name, help string, choices ...T) parameter {
	p := parameter{name: name, help: help}
	for _, choice := range choices {
		p.choices = append(p.choices, string(choice))
	}
	p.set = func(value string) error {
		*field = T(value)
		return nil
	}
	p.values = func() []string { return unless(*field == "", string(*field)) }
	return p
}

// optional tells an empty value from none.
func optional(field **string, name, help string) parameter {
	p := parameter{name: name, help: help}
	p.set = func(value string) error {
		*field = &value
		return nil
	}
	p.values = func() []string {
		if *field == nil {
			return nil
		}
		return []string{**field}
	}
	return p
}

func number(field *int, name, help string) parameter {
	p := parameter{name: name, help: help, isNumber: true}
	p.set = func(value string) error {
		n, err := strconv.ParseUint(value, 10, 31)
		if *field = int(n); err != nil {
			return desk.Refusal(desk.ErrInvalid, "%s is %s: give a whole number, from 0", name, decode.Quote(value))
		}
		return nil
	}
	p.values = func() []string { return unless(*field == 0, strconv.Itoa(*field)) }
	return p
}

func criterion(filter desk.Filter, c desk.Criterion) parameter {
	p := parameter{name: c.Name, help: c.Help, choices: c.Choices, repeats: true}
	p.set = func(value string) error {
		filter[c.Name] = append(filter[c.Name], value)
		return nil
	}
	p.values = func() []string { return filter[c.Name] }
	return p
}

func paging(offset, limit *int, usual string) []parameter {
	return []parameter{number(limit, "limit", usual), number(offset, "offset", "how many to pass over")}
}

func unless(isUnset bool, value string) []string {
	if isUnset {
		return nil
	}
	return []string{value}
}

func (r route) checkQuery(name string, values []string) error {
	i := slices.IndexFunc(r.parameters, func(p parameter) bool { return p.name == name })
	switch {
	case i < 0 || r.hasInPath(name):
		return desk.Refusal(desk.ErrInvalid, "there is no parameter %s", decode.Quote(name))
	case len(values) > 1 && !r.parameters[i].repeats:
		return desk.Refusal(desk.ErrInvalid, "%s may be given only once", name)
	}
	return nil
}

func (c *call) readParameters(parameters []parameter) error {
	for _, p := range parameters {
		values := c.query[p.name]
		if inPath := c.PathValue(p.name); inPath != "" {
			values = []string{inPath}
		}
		for _, value := range values {
			if err := p.set(value); err != nil {
				return err
			}
		}
	}
	if c.ContentLength == 0 {
		return nil
	}
	return readBody(c, &struct{}{}) // an account that was put there must not be passed over
}
