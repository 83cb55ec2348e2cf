package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "write openapi.yaml")

const regenerate = "go test ./internal/api -run OpenAPI -update"

func TestTheOpenAPIFileIsWrittenFromTheRoutes(t *testing.T) {
	want := asYAML(t, describe(t))
	if *update {
		check(t, os.WriteFile("openapi.yaml", want, 0o644))
	} else if !bytes.Equal(specification, want) {
		t.Errorf("openapi.yaml is out of date: run %s", regenerate)
	}
	loaded, err := openapi3.NewLoader().LoadFromData(want)
	check(t, err)
	check(t, loaded.Validate(t.Context()))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(t *testing.T) *openapi3.T {
	types := newSchemas(t)
	file := &openapi3.T{
		OpenAPI: "3.0.3",
		Info: &openapi3.Info{Title: "Tieout", Version: "1", Description: "Retry advice, findings and decisions. docs/api.md is the guide. " +
			"An amount is an exact decimal in major units, as a string beside its currency. A parameter or field that is not listed is an error."},
		Paths:    openapi3.NewPaths(),
		Security: openapi3.SecurityRequirements{{"token": {}}},
		Components: &openapi3.Components{Schemas: types.named, SecuritySchemes: openapi3.SecuritySchemes{
			"token": {Value: &openapi3.SecurityScheme{Type: "http", Scheme: "bearer", Description: "One of the service's tokens, or a JWT of its OpenID Connect issuer."}},
		}},
	}
	file.Components.Responses = openapi3.ResponseBodies{}
	for status, meaning := range meanings {
		file.Components.Responses[responseName(status)] = &openapi3.ResponseRef{
			Value: openapi3.NewResponse().WithDescription(meaning).WithJSONSchemaRef(types.of(reflect.TypeFor[Problem]())),
		}
	}
	for _, r := range routes {
		file.AddOperation(r.path, r.method, operationOf(r, types))
	}
	return file
}

var meanings = map[int]string{
	http.StatusBadRequest:            "The request is wrong.",
	http.StatusUnauthorized:          "The token is missing or not valid.",
	http.StatusForbidden:             "The caller's role is not enough, or the request came from another site.",
	http.StatusNotFound:              "There is no such thing, or the API is off.",
	http.StatusConflict:              "Things do not stand as the request takes them to.",
	http.StatusRequestEntityTooLarge: "The body is over 1 MiB.",
	http.StatusUnsupportedMediaType:  "The body is not declared as application/json.",
	http.StatusServiceUnavailable:    "Tieout is busy, or a server that it needs has failed.",
}

func responseName(status int) string { return strings.ReplaceAll(http.StatusText(status), " ", "") }

func operationOf(r route, types *schemas) *openapi3.Operation {
	operation := &openapi3.Operation{
		OperationID: r.name, Summary: r.summary, Description: fmt.Sprintf("The least role is %s.", r.role), Responses: openapi3.NewResponsesWithCapacity(0),
	}
	for _, p := range r.parameters {
		schema := textOf(p.choices)
		if p.isNumber {
			schema = openapi3.NewIntegerSchema().WithMin(0)
		} else if p.repeats {
			schema = openapi3.NewArraySchema().WithItems(schema)
		}
		parameter := openapi3.NewQueryParameter(p.name)
		if r.hasInPath(p.name) {
			parameter = openapi3.NewPathParameter(p.name)
		}
		operation.AddParameter(parameter.WithDescription(p.help).WithSchema(schema))
	}
	if r.takes != nil {
		operation.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithRequired(true).WithJSONSchemaRef(types.of(r.takes))}
	}
	success := openapi3.NewResponse().WithDescription("Success.").WithContent(openapi3.Content{r.media: {}})
	if r.gives != nil {
		success.Content[r.media].Schema = types.of(r.gives)
	}
	if r.media == linesType {
		success.WithDescription("One of these on each line. After a failure, the response is broken off and not ended.")
	}
	operation.AddResponse(http.StatusOK, success)
	for status := range meanings {
		if r.method == http.MethodPost || status <= http.StatusNotFound || status == http.StatusServiceUnavailable {
			operation.Responses.Set(strconv.Itoa(status), &openapi3.ResponseRef{Ref: "#/components/responses/" + responseName(status)})
		}
	}
	return operation
}

// leading has the keys that come before the rest, which are in order of name.
var leading = []string{"openapi", "info", "security", "paths", "operationId", "summary", "name", "in", "title", "description", "parameters", "type"}

func asYAML(t *testing.T, file *openapi3.T) []byte {
	encoded, err := json.Marshal(file)
	check(t, err)
	var root yaml.Node
	check(t, yaml.Unmarshal(encoded, &root))
	restyle(&root, "")
	out := bytes.NewBufferString("# Written from routes.go and the desk's types: " + regenerate + "\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	check(t, encoder.Encode(&root))
	return out.Bytes()
}

// restyle puts on one line whatever holds only a few words.
func restyle(node *yaml.Node, key string) {
	if node.Kind == yaml.MappingNode && key != "properties" {
		pairs := slices.Collect(slices.Chunk(node.Content, 2))
		rank := func(pair []*yaml.Node) uint { return uint(slices.Index(leading, pair[0].Value)) }
		slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return cmp.Compare(rank(a), rank(b)) })
		node.Content = slices.Concat(pairs...)
	}
	node.Style = 0
	isFlat := node.Kind != yaml.ScalarNode
	for i, child := range node.Content {
		restyle(child, node.Content[max(i-1, 0)].Value)
		isFlat = isFlat && child.Kind == yaml.ScalarNode && len(child.Value) < 60
	}
	if isFlat {
		node.Style = yaml.FlowStyle
	}
}
