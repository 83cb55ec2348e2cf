// Package access decides who may use the API and the console, and tells their handlers who is asking.
package access

import (
	"context"
	"slices"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

// Role is what a caller may do.
type Role string

// The roles. Each may do all that the one before it may.
const (
	Reader Role = "reader"
	// Checker may have a provider asked about a payment.
	Checker Role = "checker"
	// Resolver may decide: resolve, match and sign.
	Resolver Role = "resolver"
)

// Roles lists them, from the least.
var Roles = []Role{Reader, Checker, Resolver}

// What vouches for a caller's name.
const (
	ViaToken = "token"
	ViaOIDC  = "oidc"
	ViaLocal = "local"
)

// Caller is who is asking.
type Caller struct {
	Name string `json:"name"`
	Via  string `json:"via"`
	Role Role   `json:"role"`
}

// May reports whether the caller has a role, or a greater one.
func (c Caller) May(role Role) bool { return slices.Index(Roles, c.Role) >= slices.Index(Roles, role) }

// At returns the caller's desk, which may do no more than their role.
func (c Caller) At(d *desk.Desk) *desk.Desk {
	switch c.Role {
	case Resolver:
		return d.As(reconcile.Author{Name: c.Name, Via: c.Via})
	case Checker:
		return d.AsChecker()
	}
	return d.As(reconcile.Author{})
}

type callerKey struct{}

// From returns the caller that a Guard has let in. Anywhere else it is one who may do nothing.
func From(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// With returns a context in which From gives the caller.
func With(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}
