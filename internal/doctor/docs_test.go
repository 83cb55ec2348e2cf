package doctor_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/doctor"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/sink"
)

func aclTable() string {
	table := "| Resource | Operation | Needed | For |\n|---|---|---|---|\n"
	for _, acl := range doctor.ACLs(settings.DefaultNames) {
		table += fmt.Sprintf("| %s `%s` | `%s` | %s | %s |\n", acl.ResourceName(), acl.Name, acl.OperationName(), acl.Need, acl.For)
	}
	return table + "\n"
}

func aclCommands() string {
	commands := "```sh\n" + `allow() { kafka-acls.sh --bootstrap-server "$BROKER" --add --allow-principal User:tieout "$@"; }` + "\n"
	for _, acl := range doctor.ACLs(settings.DefaultNames) {
		if acl.Need != doctor.Optional {
			commands += fmt.Sprintf("allow --operation %s --%s %s\n", acl.OperationName(), acl.ResourceName(), acl.Name)
		}
	}
	return commands + "```"
}

func statements(grants []sink.Grant) string {
	block := "```sql\n"
	for _, grant := range grants {
		block += fmt.Sprintf("GRANT %s TO tieout; -- %s\n", grant, grant.For)
	}
	return block + "```"
}

func TestTheDocsListExactlyWhatIsNeeded(t *testing.T) {
	doc, err := os.ReadFile("../../docs/permissions.md")
	testbed.Check(t, err)
	for _, want := range []string{
		aclTable(), aclCommands(), statements(sink.Grants(sink.SingleNode, "tieout", false)), statements(sink.Grants(sink.Replicated, "tieout", true)),
		"```sql\n" + strings.Join(sink.AnalystRole("tieout_analyst", "tieout"), ";\n") + ";\n```",
	} {
		if !strings.Contains(string(doc), want) {
			t.Errorf("docs/permissions.md should have:\n%s", want)
		}
	}
	if !slices.Equal(sink.Grants(sink.Cloud, "tieout", false), sink.Grants(sink.SingleNode, "tieout", false)) {
		t.Error("docs/permissions.md says that ClickHouse Cloud needs what one node does")
	}
}
