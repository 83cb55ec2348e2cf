package api

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/lane"
)

// route is one operation. The server, the client and the OpenAPI file all follow from it.
type route struct {
	name, summary string
	// request is a method and a path, whose {names} stand for one segment. {reference} stands for any text.
	request string
	// role is reader and lane is Queries, unless they are given.
	role access.Role
	lane func(Lanes) *lane.Lane

	method, path string
	pattern      *regexp.Regexp
	parameters   []parameter
	// takes is nil if there is no body.
	takes, gives reflect.Type
	media        string
	serve        func(*call) error
}

func forAdvice(l Lanes) *lane.Lane  { return l.Advice }
func forChecks(l Lanes) *lane.Lane  { return l.Checks }
func forQueries(l Lanes) *lane.Lane { return l.Queries }
func forExports(l Lanes) *lane.Lane { return l.Exports }

var placeholder = regexp.MustCompile(`\\\{(\w+)\\\}`)

func (r route) serving(media string, serve func(*call) error) route {
	r.method, r.path, _ = strings.Cut(r.request, " ")
	pattern := placeholder.ReplaceAllString(strings.Replace(regexp.QuoteMeta(r.path), `\{reference\}`, `(?P<reference>.*)`, 1), `(?P<$1>[^/]+)`)
	r.pattern, r.media, r.serve = regexp.MustCompile(`(?s)^`+pattern+`$`), media, serve
	if r.role == "" {
		r.role = access.Reader
	}
	if r.lane == nil {
		r.lane = forQueries
	}
	return r
}

// fits reports whether the path is the route's, and then sets the request's path values.
func (r route) fits(request *http.Request) bool {
	match := r.pattern.FindStringSubmatch(request.URL.EscapedPath())
	for i := 1; i < len(match); i++ {
		value, _ := url.PathUnescape(match[i]) // EscapedPath gives only what can be unescaped
		request.SetPathValue(r.pattern.SubexpNames()[i], value)
	}
	return match != nil
}

func (r route) hasInPath(name string) bool { return r.pattern.SubexpIndex(name) >= 0 }

// endpoint is a route with its types.
type endpoint[In, Out any] struct {
	route
	// bind ties parameters to the fields of an In. It is nil if the In is the body.
	bind func(*In) []parameter
}

func newEndpoint[In, Out any](r route, media string, bind func(*In) []parameter, answer func(*call, In) error) endpoint[In, Out] {
	if r.gives = reflect.TypeFor[Out](); bind == nil {
		r.takes = reflect.TypeFor[In]()
	} else {
		r.parameters = bind(new(In))
	}
	return endpoint[In, Out]{r.serving(media, func(c *call) error {
		var in In
		var err error
		if bind == nil {
			err = readBody(c, &in)
		} else {
			err = c.readParameters(bind(&in))
		}
		if err != nil {
			return err
		}
		return answer(c, in)
	}), bind}
}

// asking takes parameters, and gives one object.
func asking[In, Out any](r route, answer func(*desk.Desk, context.Context, In) (Out, error), bind func(*In) []parameter) endpoint[In, Out] {
	return newEndpoint[In, Out](r, jsonType, bind, func(c *call, in In) error {
		out, err := answer(c.desk, c.Context(), in)
		if err == nil {
			writeJSON(c.w, http.StatusOK, out)
		}
		return err
	})
}

// deciding takes an object from a resolver, and gives one.
func deciding[In, Out any](r route, decide func(*desk.Desk, context.Context, In) (Out, error)) endpoint[In, Out] {
	r.role = access.Resolver
	return asking(r, decide, nil)
}

// streaming takes parameters, and gives a line for each object.
func streaming[In, Out any](r route, each func(*desk.Desk, context.Context, In, func(Out) error) error, bind func(*In) []parameter) endpoint[In, Out] {
	r.lane = forExports
	return newEndpoint[In, Out](r, linesType, bind, func(c *call, in In) error {
		c.w.Header().Set("Content-Type", linesType)
		return each(c.desk, c.Context(), in, func(out Out) error {
			c.hasBegun = true
			if _, err := c.w.Write(Line(out)); err != nil {
				return errClientGone
			}
			return nil
		})
	})
}

// constant always gives the same text.
func constant(r route, media string, text []byte) route {
	return r.serving(media, func(c *call) error {
		c.w.Header().Set("Content-Type", media)
		_, _ = c.w.Write(text) // there is nobody to tell
		return nil
	})
}
