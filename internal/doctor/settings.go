package doctor

import (
	"cmp"
	"io"
	"net"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
)

func (e *exam) checkSettings(n *notes) {
	s := e.settings
	policy, policyErr := policyfile.Load(s.Config, policyfile.ForService)
	if policyErr == nil {
		e.policy = policy
	}
	_, logErr := s.Logger(io.Discard)
	for _, err := range append(service.Configure(e.pipeline, s, e.policy), logErr) {
		if err != nil {
			n.refuse(err)
		}
	}
	// They are not tried: a replica beside this may hold them.
	for _, listener := range [][2]string{{"TIEOUT_HTTP_ADDR", s.ListenAddr()}, {"TIEOUT_WEBHOOK_ADDR", cmp.Or(s.WebhookAddr, ":0")}} {
		_, port, err := net.SplitHostPort(listener[1])
		if _, portErr := net.LookupPort("tcp", port); err != nil || portErr != nil {
			n.add(Failure, "set it to an address such as :8080", "%s is %q", listener[0], listener[1])
		}
	}
	if len(n.results) == 0 {
		n.ok("the environment is valid")
	}
	e.checkSpelling(n)

	switch {
	case policyErr != nil:
		n.add(Failure, "mend the file that TIEOUT_CONFIG names, and set the variables that it reads", "%v", policyErr)
		n.skip("records, references, providers and coverage depend on the policy")
	case s.Config == "":
		n.note("TIEOUT_CONFIG is not set, so the built-in policy applies")
	default:
		n.ok("the policy in %s is valid", s.Config)
	}
}

// notOurs matches the embedded servers' and the tests' variables, and those that Kubernetes sets for a Service named tieout.
var notOurs = regexp.MustCompile(`^TIEOUT_(CLICKHOUSE_LIB$|TEST_|(\w+_)?(SERVICE_HOST|SERVICE_PORT\w*|PORT|PORT_\d+_\w+)$)`)

func (e *exam) checkSpelling(n *notes) {
	policy, _ := os.ReadFile(e.settings.Config) // checkSettings reports a failure
	var known []string
	for field := range reflect.TypeFor[settings.Settings]().Fields() {
		known = append(known, field.Tag.Get("envconfig"))
	}
	for _, entry := range slices.Sorted(slices.Values(e.Environment)) {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "TIEOUT_") && !slices.Contains(known, name) && !notOurs.MatchString(name) && !strings.Contains(string(policy), "${"+name+"}") {
			closest := slices.MaxFunc(known, func(a, b string) int { return cmp.Compare(likeness(a, name), likeness(b, name)) })
			n.add(Warning, "remove it, or see whether you meant "+closest, "%s is not a setting, and does nothing", name)
		}
	}
}

// likeness counts the pairs of letters that two names share, less the difference in their lengths.
func likeness(a, b string) (score int) {
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			score += 2
		}
	}
	return score - max(len(a)-len(b), len(b)-len(a))
}
