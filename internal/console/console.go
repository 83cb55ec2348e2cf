// Package console is the analysts' web pages. They show what the desk says, and hold no rule of their own.
package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/lane"
)

//go:embed pages static
var files embed.FS

// Config is what the console is served with.
type Config struct {
	Lanes api.Lanes
	Guard *access.Guard
	Log   *slog.Logger
}

type console struct {
	Config
	pages map[string]*template.Template
}

// New returns the guarded handler of every page.
func New(config Config) http.Handler {
	c := &console{config, parsePages(clock{config.Lanes.Queries.Desk})}
	mux := http.NewServeMux()
	lanes := config.Lanes
	for pattern, handler := range map[string]http.Handler{
		"GET /{$}":           c.in(lanes.Queries, (*visit).overview),
		"GET /findings":      c.in(lanes.Queries, (*visit).queue),
		"GET /findings.csv":  c.in(lanes.Exports, (*visit).exportFindings),
		"GET /findings/{id}": c.in(lanes.Queries, (*visit).finding),
		"GET /decide":        c.in(lanes.Queries, (*visit).preview),
		"POST /decide":       c.in(lanes.Queries, (*visit).decide),
		"GET /search":        c.in(lanes.Queries, (*visit).search),
		"GET /payment":       c.in(lanes.Queries, (*visit).payment),
		"POST /check":        c.in(lanes.Checks, (*visit).check),
		"GET /deposits":      c.in(lanes.Queries, (*visit).deposits),
		"GET /match":         c.in(lanes.Queries, (*visit).previewMatch),
		"POST /match":        c.in(lanes.Queries, (*visit).match),
		"POST /unmatch":      c.in(lanes.Queries, (*visit).unmatch),
		"GET /rejected":      c.in(lanes.Queries, (*visit).rejected),
		"GET /report":        c.in(lanes.Exports, (*visit).report),
		"GET /report.csv":    c.in(lanes.Exports, (*visit).exportReport),
		"POST /sign":         c.in(lanes.Exports, (*visit).sign),
		"/":                  c.in(lanes.Queries, (*visit).noSuchPage),
	} {
		mux.Handle(pattern, handler)
	}
	for name, address := range staticAddresses {
		mux.HandleFunc("GET "+access.StaticPath+name, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RequestURI() == address { // in an upgrade, another replica's page may ask for another version
				w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			}
			http.ServeFileFS(w, r, files, "static/"+name)
		})
	}
	mux.Handle("GET "+access.StaticPath, http.NotFoundHandler())
	return config.Guard.Console(mux, c.signIn)
}

func (c *console) in(way *lane.Lane, page func(*visit) error) http.Handler {
	return way.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := c.visit(w, r)
		v.desk = v.caller.At(way.Desk)
		if err := r.ParseForm(); err != nil {
			v.showError(http.StatusBadRequest, "the address or the form cannot be read")
		} else if err := page(v); err != nil {
			v.fail(err)
		}
	}), func(w http.ResponseWriter, r *http.Request, status int, message string) {
		c.visit(w, r).showError(status, message)
	})
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request, page access.SignIn) {
	v := c.visit(w, r)
	v.status = page.Status
	if err := v.show("sign-in", page); err != nil {
		v.fail(err)
	}
}

// staticAddresses change with the files' content, so a browser may keep each for ever.
var staticAddresses = func() map[string]string {
	addresses := map[string]string{}
	entries, _ := files.ReadDir("static")
	for _, entry := range entries {
		content, _ := files.ReadFile("static/" + entry.Name())
		addresses[entry.Name()] = fmt.Sprintf("%s%s?v=%.6x", access.StaticPath, entry.Name(), sha256.Sum256(content))
	}
	return addresses
}()

func parsePages(c clock) map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions(c)).ParseFS(files, "pages/shared/*.html"))
	pages := map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/*.html")
	for _, name := range names {
		pages[path.Base(name)] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}
