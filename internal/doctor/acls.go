package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/words"
)

// Need says when an ACL is needed.
type Need string

// The needs.
const (
	Always       Need = "always"
	UntilCreated Need = "unless you create the topic"
	Optional     Need = "optional"
)

// ACL is a right that Tieout's principal needs. Kafka takes Read or Write to imply Describe.
type ACL struct {
	Resource  kmsg.ACLResourceType
	Name      string
	Operation kmsg.ACLOperation
	Need      Need
	// For is the work that fails without it.
	For string
}

// ACLs returns the least that Tieout needs.
func ACLs(names consumer.Names) (acls []ACL) {
	const topic, group = kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup
	const retention = "tieout doctor's look at retention"
	for _, input := range service.Inputs(names) {
		acls = append(acls, ACL{topic, input.Topic, kmsg.ACLOperationRead, Always, "reading events"})
		if input.IsDefault {
			acls = append(acls, ACL{topic, input.Topic, kmsg.ACLOperationCreate, UntilCreated, "the first start"})
		}
		if input.Topic == names.Attempts || input.Topic == names.Feed {
			acls = append(acls, ACL{topic, input.Topic, kmsg.ACLOperationWrite, Optional, "tieout import and tieout erase"})
		}
		acls = append(acls, ACL{topic, input.Topic, kmsg.ACLOperationDescribeConfigs, Optional, retention})
	}
	decisions, findings := service.AnalystsTopics(names)
	acls = append(acls,
		ACL{topic, decisions.Topic, kmsg.ACLOperationRead, Always, "reading what people have decided"},
		ACL{topic, decisions.Topic, kmsg.ACLOperationWrite, Always, "resolving, matching and signing"},
		ACL{topic, decisions.Topic, kmsg.ACLOperationDescribeConfigs, Optional, retention},
		ACL{topic, findings.Topic, kmsg.ACLOperationWrite, Always, "publishing findings"},
	)
	for _, own := range []service.Input{decisions, findings} {
		if own.IsDefault {
			acls = append(acls, ACL{topic, own.Topic, kmsg.ACLOperationCreate, UntilCreated, "the first start"})
		}
	}
	return append(acls,
		ACL{topic, names.Facts(), kmsg.ACLOperationRead, Always, "judging"},
		ACL{topic, names.Facts(), kmsg.ACLOperationWrite, Always, "passing events to the judges"},
		ACL{topic, names.Facts(), kmsg.ACLOperationCreate, UntilCreated, "the first start"},
		ACL{topic, names.Facts(), kmsg.ACLOperationDescribeConfigs, Optional, retention},
		ACL{group, names.IntakeGroup(), kmsg.ACLOperationRead, Always, "reading events"},
		ACL{group, names.JudgeGroup(), kmsg.ACLOperationRead, Always, "judging"},
	)
}

// OperationName spells the operation as Kafka's tools do.
func (a ACL) OperationName() (name string) {
	for word := range strings.SplitSeq(a.Operation.String(), "_") {
		name += word[:1] + strings.ToLower(word[1:])
	}
	return name
}

// ResourceName is topic or group.
func (a ACL) ResourceName() string { return strings.ToLower(a.Resource.String()) }

func (a ACL) String() string {
	return fmt.Sprintf("%s on %s %s", a.OperationName(), a.ResourceName(), a.Name)
}

// rights is what the brokers say that this principal may do with one topic or group.
type rights struct {
	operations []kadm.ACLOperation
	err        error
}

func isDenied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed)
}

// Whoever is told anything may at least describe, so an empty list means that the brokers do not say.
func (r rights) areUnknown() bool { return !isDenied(r.err) && len(r.operations) == 0 }

func (r rights) lack(operation kadm.ACLOperation) bool {
	return !r.areUnknown() && !slices.Contains(r.operations, operation)
}

func topicRights(topic kadm.TopicDetail) rights { return rights{topic.AuthorizedOperations, topic.Err} }

// checkACLs asks the brokers, which needs no right on the cluster and holds for any authorizer.
func (k *kafka) checkACLs(ctx context.Context, n *notes, names consumer.Names) {
	var unknown []string
	isShort, optional := false, map[string][]string{}
	for _, acl := range ACLs(names) {
		has := topicRights(k.topics[acl.Name])
		if acl.Resource == kmsg.ACLResourceTypeGroup {
			has = k.describeGroup(ctx, acl.Name)
		}
		isMissing := has.lack(acl.Operation)
		if acl.Need == UntilCreated {
			// Create on the cluster would do too, so the brokers are asked what they would say.
			isMissing = isDenied(k.refusals[acl.Name])
		}
		switch {
		case isMissing && acl.Need == Optional:
			optional[acl.For] = append(optional[acl.For], acl.String())
		case isMissing:
			isShort = true
			n.add(Failure, fmt.Sprintf("kafka-acls.sh --bootstrap-server BROKER --add --allow-principal PRINCIPAL --operation %s --%s %s",
				acl.OperationName(), acl.ResourceName(), acl.Name), "%s is missing, and is needed for %s", acl, acl.For)
		case acl.Need == Always && has.areUnknown():
			unknown = append(unknown, acl.String())
		}
	}
	if len(unknown) > 0 {
		n.note("the brokers do not say whether this principal has %s", words.Listed(unknown))
	} else if !isShort {
		n.ok("this principal has every ACL that the service needs")
	}
	for _, purpose := range slices.Sorted(maps.Keys(optional)) {
		n.note("%s would need %s", purpose, words.Listed(optional[purpose]))
	}
}

func (k *kafka) describeGroup(ctx context.Context, group string) rights {
	described, err := kadm.NewClient(k.client).DescribeGroups(ctx, group)
	if err != nil {
		return rights{err: err}
	}
	k.members[group] = len(described[group].Members)
	return rights{described[group].AuthorizedOperations, described[group].Err}
}
