package doctor

import (
	"context"
	"log/slog"
)

func (e *exam) checkAccess(ctx context.Context, n *notes) {
	config, err := e.settings.Access(slog.New(slog.DiscardHandler))
	switch {
	case err != nil:
		n.refuse(err)
	case !config.IsOn():
		n.note("there is no token or issuer, so the API and the console are off")
	case config.OIDC == nil:
		n.ok("the tokens for the API and the console are valid")
	default:
		if err := config.Discover(ctx); err != nil {
			n.add(Warning, "check TIEOUT_OIDC_ISSUER and _CA_FILE: nobody can sign in through it", "the issuer: %v", err)
		} else {
			n.ok("the issuer %s answers", config.OIDC.Issuer)
		}
	}
}
