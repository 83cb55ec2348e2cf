package policyfile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tieout/tieout/reconcile"
)

// node is a place in the file. Its readers do nothing where it is absent, and
// the first fault is kept in the document.
type node struct {
	*document
	path string
	yaml *yaml.Node
}

type document struct {
	name string
	err  error
	// secrets holds the values of the variables read so far.
	secrets []string
}

func (n node) absent() bool { return n.yaml == nil || n.yaml.IsZero() || n.yaml.Tag == "!!null" }

func (n node) fail(format string, args ...any) {
	if n.err == nil {
		where := strings.TrimPrefix(n.path, ".")
		if where != "" {
			where += ": "
		}
		n.err = fmt.Errorf("%s:%d: %s%s", n.name, n.yaml.Line, where, fmt.Sprintf(format, args...))
	}
}

func (n node) child(step string, value *yaml.Node) node {
	for value.Alias != nil {
		value = value.Alias
	}
	return node{n.document, n.path + step, value}
}

// entries returns a mapping's values, and its keys in order.
func (n node) entries() (map[string]node, []string) {
	if n.absent() {
		return nil, nil
	}
	var values map[string]yaml.Node
	if n.yaml.Kind != yaml.MappingNode {
		n.fail("must be a mapping of names to values")
	} else if err := n.yaml.Decode(&values); err != nil {
		n.fail("%s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
	}
	entries := map[string]node{}
	for key, value := range values {
		entries[key] = n.child("."+key, &value)
	}
	return entries, slices.Sorted(maps.Keys(entries))
}

// fields returns a mapping whose keys must be among those known.
func (n node) fields(known ...string) map[string]node {
	entries, keys := n.entries()
	for _, key := range keys {
		if name, _, hasValue := strings.Cut(key, ":"); hasValue { // which may be a secret
			n.child("."+name, entries[key].yaml).fail("needs a space after its colon")
		} else if !slices.Contains(known, key) {
			entries[key].fail("unknown key; the keys here are %s", strings.Join(known, ", "))
		}
	}
	return entries
}

func (n node) items() []node {
	if n.absent() {
		return nil
	}
	if n.yaml.Kind != yaml.SequenceNode {
		n.fail("must be a list, such as [a, b]")
		return nil
	}
	var items []node
	for i, item := range n.yaml.Content {
		items = append(items, n.child(fmt.Sprintf("[%d]", i), item))
	}
	return items
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// read parses a single value into target. Variables are replaced after the YAML
// is parsed, so that what they hold is only ever text.
func read[T any](n node, target *T, parse func(string) (T, error)) {
	if !n.absent() {
		readAs(n, strconv.Quote(n.yaml.Value)+" ", target, parse) // as written, since a variable may hold a secret
	}
}

// readSecret is read for a value that no error may quote.
func readSecret[T any](n node, target *T, parse func(string) (T, error)) {
	if !n.absent() {
		readAs(n, "", target, parse)
	}
}

// required reads one of a section's keys, which must be there.
func required[T any](section node, keys map[string]node, key string, parse func(string) (T, error)) (value T) {
	if keys[key].absent() || keys[key].yaml.Kind == yaml.ScalarNode && keys[key].yaml.Value == "" {
		section.fail("needs %s", key)
	}
	read(keys[key], &value, parse)
	return value
}

func readAs[T any](n node, shown string, target *T, parse func(string) (T, error)) {
	if n.yaml.Kind != yaml.ScalarNode {
		n.fail("must be a single value")
		return
	}
	text := variable.ReplaceAllStringFunc(n.yaml.Value, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if os.Getenv(name) == "" {
			n.fail("the environment variable %s is not set", name)
		}
		n.secrets = append(n.secrets, os.Getenv(name))
		return os.Getenv(name)
	})
	value, err := parse(text)
	if err != nil {
		n.fail("%s%v", shown, err)
		return
	}
	*target = value
}

func mustBe(what string) error { return errors.New("must be " + what) }

func readList[T any](n node, parse func(string) (T, error)) []T {
	items := n.items()
	values := make([]T, len(items))
	for i, item := range items {
		if item.absent() {
			item.fail("is empty")
		}
		read(item, &values[i], parse)
	}
	return values
}

// readByCurrency reads a mapping of currency codes to values.
func readByCurrency[T any](n node, parser func(reconcile.Currency) func(string) (T, error)) map[reconcile.Currency]T {
	values := map[reconcile.Currency]T{}
	entries, codes := n.entries()
	for _, code := range codes {
		currency, known := reconcile.ParseCurrency(code)
		if !known {
			entries[code].fail("is not an ISO 4217 currency code")
		}
		var value T
		read(entries[code], &value, parser(currency))
		values[currency] = value
	}
	return values
}
