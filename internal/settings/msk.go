package settings

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/pull"
)

func (s Settings) mskIAM() (sasl.Mechanism, error) {
	if s.KafkaSASLUser+s.KafkaSASLPassword != "" {
		return nil, errors.New("AWS_MSK_IAM takes AWS's credentials: remove TIEOUT_KAFKA_SASL_USER and TIEOUT_KAFKA_SASL_PASSWORD")
	}
	credentials, err := s.awsCredentials()
	if err != nil {
		return nil, err
	}
	keys := credentials.Keys(credentialsTimeout)
	return aws.ManagedStreamingIAM(func(context.Context) (aws.Auth, error) {
		k, err := keys()
		if err != nil {
			//nolint:errorlint // the cause's type would pass for a failure of the broker
			return aws.Auth{}, fmt.Errorf("%w: %v: check the AWS role, and that this workload may assume it", consumer.ErrCredentials, err)
		}
		return aws.Auth{AccessKey: k.AccessKeyID, SecretKey: k.SecretAccessKey, SessionToken: k.SessionToken, UserAgent: "tieout"}, nil
	}), nil
}

func (s Settings) awsCredentials() (pull.Credentials, error) {
	if on, err := truth("TIEOUT_KAFKA_AWS_INSTANCE_ROLE", s.AWSInstanceRole, false); on || err != nil {
		return pull.Credentials{InstanceRole: on}, err
	}
	credentials := pull.CredentialsFromEnvironment("")
	if credentials == (pull.Credentials{}) {
		return credentials, errors.New("AWS_MSK_IAM needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN, or TIEOUT_KAFKA_AWS_INSTANCE_ROLE=true")
	}
	if identity := credentials.WebIdentity; identity != nil {
		// The session's name is part of the principal, which may not change when a connection signs in again.
		identity.Session = "tieout"
		return credentials, checkTokenService("AWS_ENDPOINT_URL_STS", identity.Endpoint)
	}
	return credentials, nil
}
