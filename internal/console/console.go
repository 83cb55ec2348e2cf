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
	for pattern, page := range map[string]func(*visit) error{
		"GET /{$}":           (*visit).queue,
		"GET /findings":      (*visit).queue,
		"GET /findings/{id}": (*visit).finding,
		"GET /decide":        (*visit).preview,
		"POST /decide":       (*visit).decide,
		"/":                  (*visit).noSuchPage,
	} {
		mux.Handle(pattern, c.in(config.Lanes.Queries, page))
	}
	mux.Handle("GET /findings.csv", c.in(config.Lanes.Exports, (*visit).export))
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
		if err := page(v); err != nil {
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
