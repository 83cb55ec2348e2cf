package api

import (
	"cmp"
	"encoding"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

// schemas describes Go types as encoding/json writes them, with their comments.
type schemas struct {
	t     *testing.T
	named openapi3.Schemas
	types map[string]reflect.Type
	// comments is by package.Type, and by package.Type.Field.
	comments map[string]string
}

func newSchemas(t *testing.T) *schemas {
	s := &schemas{t, openapi3.Schemas{}, map[string]reflect.Type{}, map[string]string{}}
	for _, folder := range []string{".", "../access", "../desk", "../../reconcile"} {
		paths, _ := filepath.Glob(folder + "/*.go")
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			check(t, err)
			s.readComments(file)
		}
	}
	return s
}

func (s *schemas) readComments(file *ast.File) {
	var above *ast.CommentGroup
	var name string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return false
		case *ast.GenDecl:
			above = node.Doc
			return node.Tok == token.TYPE
		case *ast.TypeSpec:
			name = file.Name.Name + "." + node.Name.Name
			s.comments[name] = cmp.Or(node.Doc, above).Text()
		case *ast.Field:
			for _, field := range node.Names {
				s.comments[name+"."+field.Name] = node.Doc.Text()
			}
		}
		return true
	})
}

func textOf[T ~string](choices []T) *openapi3.Schema {
	schema := openapi3.NewStringSchema()
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

// special has the types that their kind says too little about.
var special = map[reflect.Type]*openapi3.Schema{
	reflect.TypeFor[time.Time]():          openapi3.NewDateTimeSchema(),
	reflect.TypeFor[desk.Amount]():        openapi3.NewStringSchema().WithPattern(`^-?\d+(\.\d+)?$`),
	reflect.TypeFor[desk.Filter]():        filterSchema(),
	reflect.TypeFor[access.Role]():        textOf(access.Roles),
	reflect.TypeFor[reconcile.Advice]():   textOf([]reconcile.Advice{reconcile.AdviceRetry, reconcile.AdviceDoNotRetry, reconcile.AdviceWait}),
	reflect.TypeFor[reconcile.Ground]():   textOf(grounds()),
	reflect.TypeFor[status.Result]():      textOf(slices.Sorted(maps.Keys(desk.Calls))),
	reflect.TypeFor[reconcile.Reason]():   textOf(reconcile.Reasons),
	reflect.TypeFor[reconcile.Severity](): textOf([]reconcile.Severity{reconcile.Critical, reconcile.Warning, reconcile.Info}),
}

func filterSchema() *openapi3.Schema {
	schema := openapi3.NewObjectSchema().WithoutAdditionalProperties()
	for _, c := range desk.Criteria {
		values := openapi3.NewArraySchema().WithItems(textOf(c.Choices))
		values.Description = c.Help
		schema.WithProperty(c.Name, values)
	}
	return schema
}

func grounds() (all []reconcile.Ground) {
	for _, counsel := range reconcile.Counsels {
		all = append(all, counsel.Ground)
	}
	return append(all, noAdvice.Ground)
}

func (s *schemas) of(t reflect.Type) *openapi3.SchemaRef {
	var schema *openapi3.Schema
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return s.of(t.Elem())
	case special[t] != nil:
		schema = new(*special[t])
	case kind == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		schema = openapi3.NewStringSchema()
	case kind == reflect.Bool:
		schema = openapi3.NewBoolSchema()
	case kind >= reflect.Int && kind <= reflect.Uint64:
		schema = openapi3.NewInt64Schema()
	case kind == reflect.Float64:
		schema = openapi3.NewFloat64Schema()
	case kind == reflect.Slice, kind == reflect.Array:
		schema = openapi3.NewArraySchema()
		schema.Items = s.of(t.Elem())
	case kind == reflect.Map:
		schema = openapi3.NewObjectSchema()
		schema.AdditionalProperties.Schema = s.of(t.Elem())
	case kind == reflect.Struct && t.Name() != "":
		return s.object(t)
	default:
		s.t.Fatalf("the API cannot describe %s", t)
	}
	return schema.NewRef()
}

func (s *schemas) object(t reflect.Type) *openapi3.SchemaRef {
	if earlier := s.types[t.Name()]; earlier == nil {
		schema := openapi3.NewObjectSchema().WithoutAdditionalProperties()
		s.types[t.Name()], s.named[t.Name()] = t, schema.NewRef()
		schema.Description = s.comment(t, "")
		s.addFields(schema, t, true)
	} else if earlier != t {
		s.t.Fatalf("%s and %s would have one name in the API", t, earlier)
	}
	return &openapi3.SchemaRef{Ref: "#/components/schemas/" + t.Name()}
}

func (s *schemas) addFields(schema *openapi3.Schema, t reflect.Type, areGiven bool) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		isPointer := field.Type.Kind() == reflect.Pointer
		switch {
		case field.Anonymous && name == "" && isPointer:
			s.addFields(schema, field.Type.Elem(), false)
		case field.Anonymous && name == "":
			s.addFields(schema, field.Type, areGiven)
		case !field.IsExported() || name == "-":
		case name == "" || isPointer && options == "":
			s.t.Fatalf("%s.%s needs a json tag, with omitempty if it is a pointer", t, field.Name)
		default:
			property := s.of(field.Type)
			if comment := s.comment(t, "."+field.Name); property.Value != nil {
				property.Value.Description = comment
			} else if comment != "" { // nothing may stand beside a reference
				property = (&openapi3.Schema{Description: comment, AllOf: openapi3.SchemaRefs{property}}).NewRef()
			}
			if schema.WithPropertyRef(name, property); options == "" && areGiven {
				schema.Required = append(schema.Required, name)
			}
		}
	}
}

// comment gives the fields their JSON names.
func (s *schemas) comment(t reflect.Type, field string) string {
	text := strings.Join(strings.Fields(s.comments[t.String()+field]), " ")
	return regexp.MustCompile(`\b[A-Z]\w+`).ReplaceAllStringFunc(text, func(word string) string {
		mentioned, _ := t.FieldByName(word)
		if name, _, _ := strings.Cut(mentioned.Tag.Get("json"), ","); name != "" && word != t.Name() {
			return "`" + name + "`"
		}
		return word
	})
}
