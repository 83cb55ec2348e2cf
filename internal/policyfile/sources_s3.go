package policyfile

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tieout/tieout/feeds/pull"
)

var s3Keys = []string{
	"endpoint", "bucket", "prefix", "region", "access_key", "secret_key", "session_token", "instance_role", "allow_http", "ca_file",
}

func readS3(n node, keys map[string]node) *pull.S3 {
	s3 := &pull.S3{Bucket: required(n, keys, "bucket", bucket)}
	read(keys["prefix"], &s3.Prefix, keyPrefix)
	read(keys["ca_file"], &s3.Roots, certificatesIn)
	read(keys["region"], &s3.Region, region)
	var allowHTTP bool
	read(keys["allow_http"], &allowHTTP, either("false", "true"))
	// A refused address may have a password in it.
	readSecret(keys["endpoint"], &s3.Endpoint, endpoint(allowHTTP))

	if s3.Endpoint == nil {
		if s3.Region = cmp.Or(s3.Region, pull.OwnRegion()); s3.Region == "" {
			n.fail("needs region for a bucket at AWS, or endpoint for one elsewhere")
		}
		s3.Endpoint = pull.AWSEndpoint("s3", s3.Region)
	}

	credentials := &s3.Credentials
	readSecret(keys["access_key"], &credentials.AccessKey, credential)
	readSecret(keys["secret_key"], &credentials.SecretKey, credential)
	readSecret(keys["session_token"], &credentials.SessionToken, credential)
	read(keys["instance_role"], &credentials.InstanceRole, either("false", "true"))
	switch {
	case *credentials == pull.Credentials{}:
		*credentials = credentialsFromEnvironment(n, s3.Region, allowHTTP)
	case *credentials == pull.Credentials{InstanceRole: true}:
	case credentials.InstanceRole:
		n.fail("has both keys and instance_role: keep one")
	case credentials.AccessKey == "" || credentials.SecretKey == "":
		n.fail("needs both access_key and secret_key")
	}
	return s3
}

func credentialsFromEnvironment(n node, region string, allowHTTP bool) pull.Credentials {
	credentials := pull.CredentialsFromEnvironment(region)
	if credentials == (pull.Credentials{}) {
		n.fail("needs access_key and secret_key, or instance_role, or in the environment either " +
			"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_WEB_IDENTITY_TOKEN_FILE")
	}
	if identity := credentials.WebIdentity; identity != nil {
		if _, err := endpoint(allowHTTP)(identity.Endpoint); err != nil {
			n.fail("AWS_ENDPOINT_URL_STS %v", err)
		}
	}
	return credentials
}

func endpoint(allowHTTP bool) func(string) (*url.URL, error) {
	return func(text string) (*url.URL, error) {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
			return nil, mustBe("an address such as https://s3.example.com, with no user, bucket or query in it")
		}
		if _, err := providerURL(text); err != nil && !allowHTTP {
			return nil, mustBe("https, or http to this machine, unless allow_http is true")
		}
		return u, nil
	}
}

func bucket(text string) (string, error) {
	if s3utils.CheckValidBucketName(text) != nil {
		return "", mustBe("a bucket's name alone, with any folder under prefix")
	}
	return text, nil
}

func keyPrefix(text string) (string, error) {
	if strings.HasPrefix(text, "/") || s3utils.CheckValidObjectNamePrefix(text) != nil {
		return "", mustBe("the start of the files' keys, such as reports/, with no slash before it")
	}
	return text, nil
}

var regionName = regexp.MustCompile(`^[\w-]+$`)

func region(text string) (string, error) {
	if !regionName.MatchString(text) {
		return "", mustBe("a region such as eu-west-1")
	}
	return text, nil
}

// credential drops the newline that a key often gains on its way into a variable.
func credential(text string) (pull.Secret, error) { return pull.Secret(strings.TrimSpace(text)), nil }

func certificatesIn(path string) (*x509.CertPool, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, mustBe("a file of PEM certificates")
	}
	return roots, nil
}
