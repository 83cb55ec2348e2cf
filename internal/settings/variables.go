package settings

// Settings holds each variable as it was written. They are parsed where they
// are used, so that an error can name the fix and never quotes a secret.
//
// This is their one definition. The tag unset is the default, and helm is the chart's
// value, or env if it has none, and is left out if the service does not read it. The comments become docs/settings.md, where one
// that stands alone is a heading: go test ./internal/settings -update.
type Settings struct {
	// The service

	// The [policy file](#the-policy-file).
	Config string `envconfig:"TIEOUT_CONFIG" helm:"policy"`
	// Where [probes, metrics, webhooks, the API and the console](operating.md#http) are served.
	HTTPAddr string `envconfig:"TIEOUT_HTTP_ADDR" unset:":8080" helm:"port"`
	// Moves the webhooks to an address of their own, such as `:8081`.
	WebhookAddr string `envconfig:"TIEOUT_WEBHOOK_ADDR" helm:"webhooks.port"`
	// Memory for recent payments; the rest are read from ClickHouse. By default it follows [`GOMEMLIMIT`](performance.md#memory): 320 of 1 GiB.
	CacheMiB string `envconfig:"TIEOUT_CACHE_MIB" helm:"env"`
	// `debug`, `info`, `warn` or `error`.
	LogLevel string `envconfig:"TIEOUT_LOG_LEVEL" unset:"info" helm:"log.level"`
	// `json` or `text`. Logs go to standard error.
	LogFormat string `envconfig:"TIEOUT_LOG_FORMAT" unset:"json" helm:"log.format"`

	// Access to the API and the console

	// [Tokens](access.md#tokens), each as `name:role:secret`, separated by commas. With none and no issuer, the API and the console are off.
	AccessTokens string `envconfig:"TIEOUT_ACCESS_TOKENS" helm:"env"`
	// A file of the same, one on each line. A change needs no restart.
	AccessTokensFile string `envconfig:"TIEOUT_ACCESS_TOKENS_FILE" helm:"access.tokens"`
	// Where browsers find the console, such as `https://tieout.example.com`. Single sign-on needs it.
	PublicURL string `envconfig:"TIEOUT_PUBLIC_URL" helm:"console.url"`
	// An [OpenID Connect issuer](access.md#openid-connect), exactly as its tokens spell it: https, or http to this machine.
	OIDCIssuer string `envconfig:"TIEOUT_OIDC_ISSUER" helm:"access.oidc.issuer"`
	// Lets people sign in to the console.
	OIDCClientID string `envconfig:"TIEOUT_OIDC_CLIENT_ID" helm:"access.oidc.clientId"`
	// That client's secret.
	OIDCClientSecret string `envconfig:"TIEOUT_OIDC_CLIENT_SECRET" helm:"access.oidc.existingSecret"`
	// Scopes to ask for beside `openid`, separated by commas.
	OIDCScopes string `envconfig:"TIEOUT_OIDC_SCOPES" unset:"email,profile" helm:"access.oidc.scopes"`
	// Lets programs send the issuer's JWTs that have this `aud`.
	OIDCAudience string `envconfig:"TIEOUT_OIDC_AUDIENCE" helm:"access.oidc.audience"`
	// The claim that is recorded as the author. Where it is missing, `sub` is.
	OIDCNameClaim string `envconfig:"TIEOUT_OIDC_NAME_CLAIM" unset:"email" helm:"access.oidc.nameClaim"`
	// The claim that gives roles, or a path such as `realm_access.roles`.
	OIDCRolesClaim string `envconfig:"TIEOUT_OIDC_ROLES_CLAIM" unset:"groups" helm:"access.oidc.rolesClaim"`
	// Its values that make a [reader](access.md#roles), separated by commas.
	OIDCReaders string `envconfig:"TIEOUT_OIDC_READERS" helm:"access.oidc.readers"`
	// Those that make a checker.
	OIDCCheckers string `envconfig:"TIEOUT_OIDC_CHECKERS" helm:"access.oidc.checkers"`
	// Those that make a resolver.
	OIDCResolvers string `envconfig:"TIEOUT_OIDC_RESOLVERS" helm:"access.oidc.resolvers"`
	// PEM certificates to trust for the issuer, in place of the system's.
	OIDCCAFile string `envconfig:"TIEOUT_OIDC_CA_FILE" helm:"access.oidc.ca"`

	// The analysts' commands

	// The service that [they](commands.md#reaching-a-deployment) ask: https, or http to this machine. Without it they use ClickHouse and Kafka.
	APIURL string `envconfig:"TIEOUT_API_URL"`
	// A token or a JWT for it.
	APIToken string `envconfig:"TIEOUT_API_TOKEN"`
	// PEM certificates to trust for it, in place of the system's.
	APICAFile string `envconfig:"TIEOUT_API_CA_FILE"`

	// Kafka

	// Required. `host:port`, separated by commas.
	KafkaBrokers string `envconfig:"TIEOUT_KAFKA_BROKERS" helm:"kafka.brokers"`
	// Read from its beginning. Under its default name it is created if it is missing; under any other it must exist.
	AttemptsTopic string `envconfig:"TIEOUT_ATTEMPTS_TOPIC" unset:"payment-attempts" helm:"kafka.attemptsTopic"`
	// The same. It may be the attempts topic.
	FeedTopic string `envconfig:"TIEOUT_FEED_TOPIC" unset:"provider-feed" helm:"kafka.feedTopic"`
	// Keeps what people decide. By default it is the feed topic's name with `-decisions`, and is created if it is missing; a name given here must exist.
	DecisionsTopic string `envconfig:"TIEOUT_DECISIONS_TOPIC" helm:"kafka.decisionsTopic"`
	// Gets [each change to a finding](findings-topic.md). By default it is the group's name with `-findings`, and is created if it is missing; a name given here must exist.
	FindingsTopic string `envconfig:"TIEOUT_FINDINGS_TOPIC" helm:"kafka.findingsTopic"`
	// Prefix of the topic `-facts` and the groups `-intake` and `-judge`.
	Group string `envconfig:"TIEOUT_GROUP" unset:"tieout" helm:"kafka.group"`
	// The most replicas that can share the judging. It is fixed at the first start.
	FactsPartitions string `envconfig:"TIEOUT_FACTS_PARTITIONS" unset:"12" helm:"kafka.factsPartitions"`

	// Kafka's TLS

	// `true` turns TLS on, with the system's roots. Any of the next four does too.
	KafkaTLS string `envconfig:"TIEOUT_KAFKA_TLS" helm:"kafka.tls.enabled"`
	// PEM certificates to trust instead.
	KafkaCAFile string `envconfig:"TIEOUT_KAFKA_TLS_CA_FILE" helm:"kafka.tls.ca"`
	// A client certificate. It is read at each connection, so renewing it needs no restart.
	KafkaCertFile string `envconfig:"TIEOUT_KAFKA_TLS_CERT_FILE" helm:"kafka.tls.client"`
	// Its key.
	KafkaKeyFile string `envconfig:"TIEOUT_KAFKA_TLS_KEY_FILE" helm:"kafka.tls.client"`
	// The name to expect in the brokers' certificates.
	KafkaServerName string `envconfig:"TIEOUT_KAFKA_TLS_SERVER_NAME" helm:"kafka.tls.serverName"`

	// Kafka's SASL

	// `PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512`, [`OAUTHBEARER`](#oauthbearer) or [`AWS_MSK_IAM`](#aws_msk_iam).
	KafkaSASLMechanism string `envconfig:"TIEOUT_KAFKA_SASL_MECHANISM" helm:"kafka.sasl.mechanism"`
	// The user, or an OAuth client's id.
	KafkaSASLUser string `envconfig:"TIEOUT_KAFKA_SASL_USER" helm:"kafka.sasl.user"`
	// The password, or that client's secret.
	KafkaSASLPassword string `envconfig:"TIEOUT_KAFKA_SASL_PASSWORD" helm:"kafka.sasl.existingSecret"`
	// The identity provider's token endpoint: https, or http to this machine.
	OAuthTokenURL string `envconfig:"TIEOUT_KAFKA_OAUTH_TOKEN_URL" helm:"kafka.sasl.oauth.tokenUrl"`
	// Scopes to ask it for, separated by commas.
	OAuthScopes string `envconfig:"TIEOUT_KAFKA_OAUTH_SCOPES" helm:"kafka.sasl.oauth.scopes"`
	// The `audience` to ask it for.
	OAuthAudience string `envconfig:"TIEOUT_KAFKA_OAUTH_AUDIENCE" helm:"kafka.sasl.oauth.audience"`
	// PEM certificates to trust for it, in place of the system's.
	OAuthCAFile string `envconfig:"TIEOUT_KAFKA_OAUTH_CA_FILE" helm:"kafka.sasl.oauth.ca"`
	// A file that holds the token, in place of an endpoint.
	OAuthTokenFile string `envconfig:"TIEOUT_KAFKA_OAUTH_TOKEN_FILE" helm:"kafka.sasl.oauth.token"`
	// Sent to the broker with the token, such as `logicalCluster=lkc-1,identityPoolId=pool-1`.
	OAuthExtensions string `envconfig:"TIEOUT_KAFKA_OAUTH_EXTENSIONS" helm:"kafka.sasl.oauth.extensions"`
	// `true` signs in to MSK with the role of the machine, task or pod.
	AWSInstanceRole string `envconfig:"TIEOUT_KAFKA_AWS_INSTANCE_ROLE" helm:"kafka.sasl.aws.instanceRole"`

	// ClickHouse

	// Required, such as `clickhouse://user:password@host:9000/tieout`. On one node the database is created if it is missing; see [replication](replication.md) for more.
	// Add `?secure=true` for TLS, and `compress=lz4` on a slow network. `http://` and `https://` work too.
	ClickHouseDSN string `envconfig:"TIEOUT_CLICKHOUSE_DSN" helm:"clickhouse.existingSecret"`
	// PEM certificates to trust in place of the system's. Any of these three turns TLS on.
	ClickHouseCAFile string `envconfig:"TIEOUT_CLICKHOUSE_TLS_CA_FILE" helm:"clickhouse.tls.ca"`
	// A client certificate, read at each connection.
	ClickHouseCertFile string `envconfig:"TIEOUT_CLICKHOUSE_TLS_CERT_FILE" helm:"clickhouse.tls.client"`
	// Its key.
	ClickHouseKeyFile string `envconfig:"TIEOUT_CLICKHOUSE_TLS_KEY_FILE" helm:"clickhouse.tls.client"`

	// The schema registry

	// For [Avro and Protobuf](mappings.md#avro-and-protobuf). Several may be separated by commas.
	SchemaRegistryURL string `envconfig:"TIEOUT_SCHEMA_REGISTRY_URL" helm:"schemaRegistry.url"`
	// For basic authentication.
	SchemaRegistryUser string `envconfig:"TIEOUT_SCHEMA_REGISTRY_USER" helm:"schemaRegistry.user"`
	// Its password.
	SchemaRegistryPassword string `envconfig:"TIEOUT_SCHEMA_REGISTRY_PASSWORD" helm:"schemaRegistry.existingSecret"`
	// PEM certificates to trust in place of the system's.
	SchemaRegistryCAFile string `envconfig:"TIEOUT_SCHEMA_REGISTRY_TLS_CA_FILE" helm:"schemaRegistry.ca"`
}
