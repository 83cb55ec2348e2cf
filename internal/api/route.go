package api

import (
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/lane"
)

// route is one operation. The OpenAPI file is written from these.
type route struct {
	name, summary string
	// path has {names} that stand for one segment. {reference} stands for any text.
	method, path string
	role         access.Role
	lane         func(Lanes) *lane.Lane
	parameters   []parameter

	// takes is nil if there is no body.
	takes, gives reflect.Type
	media        string
	pattern      *regexp.Regexp
	serve        func(*call) error
}

// parameter is one of a query.
type parameter struct {
	name, help        string
	choices           []string
	isNumber, repeats bool
}

func forAdvice(l Lanes) *lane.Lane  { return l.Advice }
func forQueries(l Lanes) *lane.Lane { return l.Queries }
func forExports(l Lanes) *lane.Lane { return l.Exports }

var placeholder = regexp.MustCompile(`\\\{(\w+)\\\}`)

func newRoute(name, request, summary string, parameters []parameter) route {
	method, path, _ := strings.Cut(request, " ")
	pattern := placeholder.ReplaceAllString(strings.Replace(regexp.QuoteMeta(path), `\{reference\}`, `(?P<reference>.*)`, 1), `(?P<$1>[^/]+)`)
	return route{
		name: name, summary: summary, method: method, path: path, parameters: parameters,
		role: access.Reader, lane: forQueries, media: jsonType, pattern: regexp.MustCompile(`(?s)^` + pattern + `$`),
	}
}

// fits reports whether the path is the route's, and then sets the request's path values.
func (r route) fits(request *http.Request) bool {
	match := r.pattern.FindStringSubmatch(request.URL.Path)
	for i := 1; i < len(match); i++ {
		request.SetPathValue(r.pattern.SubexpNames()[i], match[i])
	}
	return match != nil
}

func (r route) needing(role access.Role) route {
	r.role = role
	return r
}

func (r route) in(lane func(Lanes) *lane.Lane) route {
	r.lane = lane
	return r
}

// answering is a route that gives one object.
func answering[Out any](name, request, summary string, answer func(*call) (Out, error), parameters ...parameter) route {
	r := newRoute(name, request, summary, parameters)
	r.gives = reflect.TypeFor[Out]()
	r.serve = func(c *call) error {
		out, err := answer(c)
		if err == nil {
			writeJSON(c.w, http.StatusOK, out)
		}
		return err
	}
	return r
}

// deciding is a route that takes an object from a resolver.
func deciding[In, Out any](name, request, summary string, decide func(*call, In) (Out, error)) route {
	r := answering(name, request, summary, func(c *call) (out Out, err error) {
		in, err := readBody[In](c)
		if err != nil {
			return out, err
		}
		return decide(c, in)
	})
	r.takes = reflect.TypeFor[In]()
	return r.needing(access.Resolver)
}

// streaming is a route that gives a line for each object.
func streaming[Out any](name, request, summary string, each func(*call, func(Out) error) error, parameters ...parameter) route {
	r := newRoute(name, request, summary, parameters)
	r.gives, r.media = reflect.TypeFor[Out](), linesType
	r.serve = func(c *call) error {
		c.w.Header().Set("Content-Type", linesType)
		return each(c, func(out Out) error {
			c.hasBegun = true
			if _, err := c.w.Write(Line(out)); err != nil {
				return errClientGone
			}
			return nil
		})
	}
	return r.in(forExports)
}

// constant is a route that always gives the same text.
func constant(name, request, summary, media string, text []byte) route {
	r := newRoute(name, request, summary, nil)
	r.media = media
	r.serve = func(c *call) error {
		c.w.Header().Set("Content-Type", media)
		_, _ = c.w.Write(text) // there is nobody to tell
		return nil
	}
	return r
}
