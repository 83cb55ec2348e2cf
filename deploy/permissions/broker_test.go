//go:build deploy

package permissions_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/doctor"
	"github.com/tieout/tieout/internal/testbed"
)

const kafkaUser, kafkaPassword = "tieout", "a-test-password"

// Whoever comes in by the open listener may do anything. Others may do only what an ACL allows.
const brokerConfig = `process.roles=broker,controller
node.id=1
log.dirs=data
listeners=OPEN://%s,GUARDED://%s,CONTROLLER://%[3]s
listener.security.protocol.map=OPEN:PLAINTEXT,GUARDED:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=OPEN
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[3]s
sasl.enabled.mechanisms=PLAIN
listener.name.guarded.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_` + kafkaUser + `="` + kafkaPassword + `";
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
`

// broker is Apache Kafka with its own authorizer.
type broker struct {
	open    consumer.Cluster
	guarded string
	admin   *kadm.Client
}

func startBroker(t *testing.T) *broker {
	script := exec.CommandContext(t.Context(), "../../scripts/apache-kafka", "--classpath")
	script.Stderr = os.Stderr
	classpath, err := script.Output()
	testbed.Check(t, err)
	dir, addrs := t.TempDir(), freeAddrs(t, 3)
	testbed.Check(t, os.WriteFile(filepath.Join(dir, "server.properties"), fmt.Appendf(nil, brokerConfig, addrs[0], addrs[1], addrs[2]), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	testbed.Check(t, err)
	java := func(args ...string) *exec.Cmd {
		cmd := exec.Command("java", append([]string{"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", strings.TrimSpace(string(classpath))}, args...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		return cmd
	}
	testbed.Check(t, java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "dGllb3V0LXRlc3Qta2Fma2").Run())
	server := java("kafka.Kafka", "server.properties")
	testbed.Check(t, server.Start())
	t.Cleanup(func() { _, _, _ = server.Process.Kill(), server.Wait(), log.Close() })
	testbed.Await(t, "the broker's start", func() bool {
		written, _ := os.ReadFile(log.Name())
		if strings.Contains(string(written), "Exiting Kafka") {
			t.Fatalf("%s", written[max(0, len(written)-4000):])
		}
		return strings.Contains(string(written), "Kafka Server started")
	})

	b := &broker{open: consumer.Cluster{Brokers: addrs[:1]}, guarded: addrs[1]}
	client, err := b.open.Client()
	testbed.Check(t, err)
	t.Cleanup(client.Close)
	b.admin = kadm.NewClient(client)
	return b
}

func freeAddrs(t *testing.T, count int) (addrs []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testbed.Check(t, err)
		defer listener.Close() //nolint:errcheck // it only held the port
		addrs = append(addrs, listener.Addr().String())
	}
	return addrs
}

// allow returns once the broker applies the ACLs.
func (b *broker) allow(t *testing.T, acls []doctor.ACL) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, acl := range acls {
		rule := kadm.NewACLs().Allow("User:" + kafkaUser).AllowHosts("*").ResourcePatternType(kadm.ACLPatternLiteral).Operations(acl.Operation)
		if acl.Resource == kmsg.ACLResourceTypeGroup {
			rule.Groups(acl.Name)
		} else {
			rule.Topics(acl.Name)
		}
		created, err := b.admin.CreateACLs(ctx, rule)
		testbed.Check(t, err)
		testbed.Check(t, created[0].Err)
		testbed.Await(t, acl.String(), func() bool {
			described, err := b.admin.DescribeACLs(ctx, rule)
			testbed.Check(t, err)
			return len(described[0].Described) > 0
		})
	}
}
