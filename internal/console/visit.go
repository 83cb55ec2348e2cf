package console

import (
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
)

// visit is one request, at the caller's own desk.
type visit struct {
	*http.Request
	console *console
	w       http.ResponseWriter
	desk    *desk.Desk
	caller  access.Caller
	status  int
	// problem is why what the person asked for was not done.
	problem string
}

func (c *console) visit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{Request: r, console: c, w: w, caller: access.From(r.Context()), status: http.StatusOK}
}

// frame is what every page is drawn from.
type frame struct {
	Name    string
	Caller  access.Caller
	Notice  notice
	Problem string
	// Lag is empty unless Tieout is behind.
	Lag  string
	Page any
}

func (f frame) MayDecide() bool  { return f.Caller.May(access.Resolver) }
func (f frame) MaySignOut() bool { return f.Caller.Via != access.ViaLocal }

func (v *visit) show(name string, page any) error {
	var html strings.Builder
	if err := v.console.pages[name+".html"].Execute(&html, frame{name, v.caller, v.takeNotice(), v.problem, clock{v.console.Lanes.Queries.Desk}.lag(), page}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = io.WriteString(v.w, spellOutHidden(html.String())) // the browser has left
	return nil
}

// refused reports whether err is the caller's fault, and if so has the next page say it.
func (v *visit) refused(err error) bool {
	status, isRefusal := api.StatusOf(err)
	if isRefusal {
		v.status, v.problem = status, err.Error()
	}
	return isRefusal
}

type failure struct{ Title, Message, Note string }

func (v *visit) fail(err error) {
	if v.refused(err) {
		v.showError(v.status, v.problem)
		return
	}
	v.console.Log.Error("request failed", "route", v.Pattern, "error", err)
	message := "ClickHouse or Kafka failed, or took too long: the service's log says more. Try again in a moment"
	if v.Method == http.MethodPost {
		message += ". What you sent may yet be recorded, so look before you repeat it"
	}
	v.showError(http.StatusServiceUnavailable, message)
}

func (v *visit) showError(status int, message string) {
	v.status, v.problem = status, ""
	if err := v.show("error", failure{http.StatusText(status), message, v.PostForm.Get("note")}); err != nil {
		http.Error(v.w, message, status)
	}
}

func (v *visit) noSuchPage() error {
	return desk.Refusal(desk.ErrNotFound, "there is no such page. To find a payment, search for its reference above")
}

// notice says on the next page what a form has done. It travels in a cookie, so that no address which is shared or reloaded repeats it.
type notice struct{ Text, FindingID string }

const noticeCookie = "tieout-notice"

func (v *visit) goTo(address string, n notice) error {
	if n.Text != "" {
		v.setNotice(url.Values{"text": {n.Text}, "id": {n.FindingID}}.Encode(), 60)
	}
	http.Redirect(v.w, v.Request, address, http.StatusSeeOther)
	return nil
}

func (v *visit) takeNotice() notice {
	cookie, err := v.Cookie(noticeCookie)
	if err != nil {
		return notice{}
	}
	v.setNotice("", -1)
	values, _ := url.ParseQuery(cookie.Value)
	return notice{values.Get("text"), values.Get("id")}
}

func (v *visit) setNotice(value string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{Name: noticeCookie, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode})
}
