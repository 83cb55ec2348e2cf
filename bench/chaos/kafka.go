package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/consumer"
)

const brokerCount = 3

// The brokers notice a dead peer sooner than by default, so that more faults fit in a run.
const brokerConfig = `process.roles=broker,controller
node.id=%d
log.dirs=data
listeners=DIRECT://%[2]s,PROXIED://%[3]s,CONTROLLER://%[4]s
advertised.listeners=DIRECT://%[2]s,PROXIED://%[5]s
listener.security.protocol.map=DIRECT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=DIRECT
controller.listener.names=CONTROLLER
controller.quorum.voters=%[6]s
default.replication.factor=3
min.insync.replicas=2
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=3
transaction.state.log.num.partitions=3
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.cleaner.dedupe.buffer.size=8388608
`

// kafkaCluster is three brokers, each also a controller.
type kafkaCluster struct {
	dir, logs, classpath string
	brokers              []*broker
	admin                *kadm.Client
}

type broker struct {
	id                               int
	dir                              string
	direct, behindProxy, controlling string
	proxy                            *proxy
	// process is nil while the broker is down.
	process *exec.Cmd
	starts  int
}

func (k *kafkaCluster) open(ctx context.Context) error {
	script := exec.CommandContext(ctx, "scripts/apache-kafka", "--classpath")
	script.Stderr = os.Stderr
	classpath, err := script.Output()
	if err != nil {
		return fmt.Errorf("finding Kafka: %w", err)
	}
	k.classpath = strings.TrimSpace(string(classpath))

	var voters []string
	for id, ports := 1, freePorts(3*brokerCount); id <= brokerCount; id, ports = id+1, ports[3:] {
		b := &broker{id: id, dir: filepath.Join(k.dir, fmt.Sprint("broker-", id))}
		b.direct, b.behindProxy, b.controlling = loopback(ports[0]), loopback(ports[1]), loopback(ports[2])
		if b.proxy, err = startProxy(b.behindProxy); err != nil {
			return err
		}
		k.brokers, voters = append(k.brokers, b), append(voters, fmt.Sprint(id, "@", b.controlling))
	}
	for _, b := range k.brokers {
		if err := k.format(b, strings.Join(voters, ",")); err != nil {
			return err
		}
	}
	client, err := consumer.Cluster{Brokers: k.directAddrs()}.Client()
	if err != nil {
		return err
	}
	k.admin = kadm.NewClient(client)
	return k.start(ctx, k.brokers...)
}

func (k *kafkaCluster) format(b *broker, voters string) error {
	config := fmt.Appendf(nil, brokerConfig, b.id, b.direct, b.behindProxy, b.controlling, b.proxy.addr(), voters)
	if err := errors.Join(os.Mkdir(b.dir, 0o700), os.WriteFile(filepath.Join(b.dir, "server.properties"), config, 0o600)); err != nil {
		return err
	}
	output, err := k.java(b, "kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "dGllb3V0LXRlc3Qta2Fma2").CombinedOutput()
	if err != nil {
		return fmt.Errorf("formatting a broker's storage: %w: %s", err, output)
	}
	return nil
}

// java favours a quick start over a fast broker.
func (k *kafkaCluster) java(b *broker, args ...string) *exec.Cmd {
	options := []string{"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=.", "-cp", k.classpath}
	command := exec.Command("java", append(options, args...)...)
	command.Dir, command.SysProcAttr = b.dir, &syscall.SysProcAttr{Setpgid: true}
	return command
}

func (k *kafkaCluster) logPath(b *broker) string {
	return filepath.Join(k.logs, fmt.Sprintf("broker-%d-%03d.log", b.id, b.starts))
}

// start returns once every partition has all its copies again, and so can lose another.
func (k *kafkaCluster) start(ctx context.Context, brokers ...*broker) error {
	for _, b := range brokers {
		b.starts++
		log, err := os.Create(k.logPath(b))
		if err != nil {
			return err
		}
		process := k.java(b, "kafka.Kafka", "server.properties")
		process.Stdout, process.Stderr = log, log
		err = process.Start()
		if _ = log.Close(); err != nil {
			return err
		}
		b.process = process
	}
	for _, b := range brokers {
		err := await(ctx, "the start in "+k.logPath(b), func() bool {
			log, _ := os.ReadFile(k.logPath(b))
			return bytes.Contains(log, []byte("Kafka Server started"))
		})
		if err != nil {
			return err
		}
	}
	return retry(ctx, "the brokers' catching up", func() error { return k.checkInSync(ctx) })
}

func (k *kafkaCluster) checkInSync(ctx context.Context) error {
	metadata, err := k.admin.Metadata(ctx)
	if err == nil && len(metadata.Brokers) < brokerCount {
		err = fmt.Errorf("there are %d brokers", len(metadata.Brokers))
	}
	metadata.Topics.EachPartition(func(p kadm.PartitionDetail) {
		if len(p.ISR) < brokerCount {
			err = fmt.Errorf("%s partition %d has %d copies in sync", p.Topic, p.Partition, len(p.ISR))
		}
	})
	return err
}

func (k *kafkaCluster) kill(brokers ...*broker) {
	for _, b := range brokers {
		if b.process != nil {
			_, _ = b.process.Process.Kill(), b.process.Wait()
			b.process = nil
		}
	}
}

func (k *kafkaCluster) directAddrs() (addrs []string) {
	for _, b := range k.brokers {
		addrs = append(addrs, b.direct)
	}
	return addrs
}

func (k *kafkaCluster) proxiedAddrs() (addrs []string) {
	for _, b := range k.brokers {
		addrs = append(addrs, b.proxy.addr())
	}
	return addrs
}

func (k *kafkaCluster) close() {
	k.kill(k.brokers...)
	for _, b := range k.brokers {
		b.proxy.close()
	}
	if k.admin != nil {
		k.admin.Close()
	}
}
