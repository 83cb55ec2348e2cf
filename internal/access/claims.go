package access

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

type claims map[string]json.RawMessage

const mostNameBytes = 255

func (o *OIDC) callerOf(verified *oidc.IDToken) (Caller, error) {
	var c claims
	_ = verified.Claims(&c) // the verifier has read them
	// Some issuers give the truth as a string.
	if strings.Trim(string(c["email_verified"]), `"`) != "true" {
		delete(c, "email")
	}
	caller := Caller{Name: verified.Subject, Via: ViaOIDC}
	if names := c.values(o.NameClaim); len(names) == 1 && strings.TrimSpace(names[0]) != "" {
		caller.Name = names[0]
	}
	if caller.Name = strings.TrimSpace(caller.Name); caller.Name == "" || len(caller.Name) > mostNameBytes {
		return Caller{}, denial(http.StatusForbidden, "the identity provider gave no name that can be recorded")
	}
	held := c.values(o.RolesClaim)
	for _, role := range Roles {
		if slices.ContainsFunc(o.Members[role], func(member string) bool { return slices.Contains(held, member) }) {
			caller.Role = role
		}
	}
	if caller.Role == "" {
		return Caller{}, denial(http.StatusForbidden, fmt.Sprintf("%s has no role here: nothing in the claim %s gives one", caller.Name, o.RolesClaim))
	}
	return caller, nil
}

// values returns a claim's strings. A name with dots that is no claim's own is a path into one.
func (c claims) values(name string) (values []string) {
	claim, isGiven := c[name]
	if outer, rest, isPath := strings.Cut(name, "."); !isGiven && isPath {
		var inner claims
		_ = json.Unmarshal(c[outer], &inner) // anything else has no claims
		return inner.values(rest)
	}
	var one string
	switch {
	case json.Unmarshal(claim, &one) != nil:
		_ = json.Unmarshal(claim, &values) // anything else has no strings
		return values
	case name == "scope" || name == "scp":
		return strings.Fields(one)
	}
	return []string{one}
}
