package policyfile

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

//go:embed builtin.yaml
var builtInYAML string

const defaultReferenceKey = "reference"

// builtInMappings returns the profiles' mappings, as yet unread.
func builtInMappings(referenceKey string) map[string]node {
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(builtInYAML, "REFERENCE_KEY", referenceKey)), &parsed); err != nil {
		panic(err)
	}
	entries, _ := node{document: &document{name: "the built-in mappings"}, yaml: parsed.Content[0]}.entries()
	return entries
}

// mappings finds mappings by name: the user's first, then the built-in ones.
type mappings struct {
	own          map[string]node
	referenceKey string
}

func (m mappings) builtIn(name string) *mapping.Mapping {
	written := builtInMappings(m.referenceKey)[name]
	built := m.read(written)
	if written.err != nil {
		panic(written.err)
	}
	return built
}

// at reads a place that holds a mapping, or the name of one. If it is absent,
// the result is the built-in mapping named fallback, or nil.
func (m mappings) at(n node, fallback string) *mapping.Mapping {
	switch {
	case n.absent() && fallback == "":
		return nil
	case n.absent():
		return m.builtIn(fallback)
	case n.yaml.Kind != yaml.ScalarNode:
		return m.read(n)
	}
	if written, ok := m.own[n.yaml.Value]; ok {
		return m.read(written)
	}
	return m.extended(n, "one under mappings, or ")
}

func (m mappings) extended(n node, others string) (base *mapping.Mapping) {
	read(n, &base, func(name string) (*mapping.Mapping, error) {
		known := slices.Sorted(maps.Keys(builtInMappings(m.referenceKey)))
		if !slices.Contains(known, name) {
			return nil, mustBe(others + "a built-in mapping: " + strings.Join(known, ", "))
		}
		return m.builtIn(name), nil
	})
	return base
}

var eventKeys = append([]string{"each", "when", "decimals"}, decode.FieldNames[:]...)

// read builds a mapping. What it says at its top is the start of each entry
// under events, and the last word on each event of a mapping that it extends.
func (m mappings) read(n node) *mapping.Mapping {
	fields := n.fields(append([]string{"envelope", "extends", "events", "dates", "decimal", "sheet"}, eventKeys...)...)
	var debezium bool
	read(fields["envelope"], &debezium, either("none", "debezium"))

	var events []mapping.Event
	if base := m.extended(fields["extends"], ""); base != nil {
		for _, e := range base.Events {
			events = append(events, readEvent(e, fields))
		}
	}
	shared := readEvent(mapping.Event{}, fields)
	for _, entry := range fields["events"].items() {
		events = append(events, readEvent(shared, entry.fields(eventKeys...)))
	}
	if len(events) == 0 {
		events = append(events, shared)
	}
	if slices.ContainsFunc(events, func(e mapping.Event) bool { return len(e.Rules) == 0 }) {
		n.fail("maps no field")
	}
	built := mapping.New(debezium, events)
	read(fields["dates"], &built.Dates, table.ParseDateOrder)
	read(fields["decimal"], &built.Decimal, table.ParseDecimalMark)
	read(fields["sheet"], &built.Sheet, name)
	return built
}

// readEvent returns e with the given fields laid over it.
func readEvent(e mapping.Event, fields map[string]node) mapping.Event {
	read(fields["each"], &e.Each, mapping.Compile)
	var when *mapping.Expression
	if read(fields["when"], &when, mapping.Compile); when != nil {
		e.When = append(slices.Clip(e.When), when)
	}
	if !fields["decimals"].absent() {
		e.Decimals = readByCurrency(fields["decimals"], func(reconcile.Currency) func(string) (int, error) { return places })
	}
	e.Rules = slices.Clone(e.Rules)
	for i, name := range decode.FieldNames {
		if field := decode.Field(i); !fields[name].absent() {
			e.Rules = append(slices.DeleteFunc(e.Rules, func(r mapping.Rule) bool { return r.Field == field }), readRule(field, fields[name]))
		}
	}
	return e
}

func readRule(field decode.Field, n node) mapping.Rule {
	rule := mapping.Rule{Field: field}
	compile := mapping.Compile
	if field.IsAmount() || field.IsMinor() {
		compile = mapping.CompileAmount
	}
	if n.yaml.Kind == yaml.ScalarNode {
		if looksConstant(field, n.yaml.Value) {
			n.fail("write {value: %[1]s} for a constant, or {from: %[1]s} for a member of that name", n.yaml.Value)
		}
		read(n, &rule.From, compile)
		return rule
	}
	keys := []string{"from", "value", "values", "otherwise"}
	if field.IsAmount() {
		keys = append(keys, "scale")
	} else if field == decode.FieldAt {
		keys = append(keys, "layout", "zone")
	}
	options := n.fields(keys...)
	if options["from"].absent() == options["value"].absent() || !options["value"].absent() && len(options) > 1 {
		n.fail("needs from, with an expression, or just value, with a constant")
	}
	if !options["otherwise"].absent() && options["values"].absent() {
		n.fail("has otherwise, and no values")
	}
	read(options["from"], &rule.From, compile)
	read(options["value"], &rule.Constant, wordOf(field))
	read(options["otherwise"], &rule.Otherwise, orSkip(wordOf(field)))
	read(options["scale"], &rule.Scale, places)
	read(options["layout"], &rule.Layout, mapping.ParseLayout)
	read(options["zone"], &rule.Zone, zone)

	values, written := options["values"].entries()
	for _, theirs := range written {
		var ours string
		read(values[theirs], &ours, orSkip(wordOf(field)))
		if rule.Values == nil {
			rule.Values = map[string]string{}
		}
		if known, twice := rule.Values[strings.ToLower(theirs)]; twice && known != ours {
			values[theirs].fail("is listed twice: letter case makes no difference")
		}
		rule.Values[strings.ToLower(theirs)] = ours
	}
	return rule
}

var fieldWords = map[decode.Field][]string{
	decode.FieldType: reconcile.EventTypes, decode.FieldOperation: reconcile.Operations,
	decode.FieldOutcome: reconcile.Outcomes, decode.FieldStatus: reconcile.Statuses, decode.FieldCategory: reconcile.Categories,
}

// looksConstant reports whether an expression was probably meant as a value. It would read as a missing member.
func looksConstant(field decode.Field, source string) bool {
	_, isCurrency := reconcile.ParseCurrency(source)
	return (field == decode.FieldCurrency || field == decode.FieldNetCurrency) && isCurrency || slices.Contains(fieldWords[field], strings.ToLower(source))
}

// wordOf checks a constant now, where it would otherwise reject every record.
func wordOf(field decode.Field) func(string) (string, error) {
	words := fieldWords[field]
	return func(text string) (string, error) {
		if words != nil && !slices.Contains(words, strings.ToLower(text)) {
			return "", mustBe("one of " + strings.Join(words, ", "))
		}
		return text, nil
	}
}

func orSkip(parse func(string) (string, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		if text == mapping.Skip {
			return text, nil
		}
		return parse(text)
	}
}
