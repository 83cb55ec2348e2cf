package pull

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3 is a bucket, or the keys in it that have a prefix.
type S3 struct {
	Endpoint       *url.URL
	Bucket, Prefix string
	// Region is asked of the server if it is empty.
	Region string
	// Roots, if set, are trusted in place of the system's.
	Roots       *x509.CertPool
	Credentials Credentials
}

// folder is the part of every key that names leave out.
func (s *S3) folder() string { return s.Prefix[:strings.LastIndex(s.Prefix, "/")+1] }

type s3Bucket struct {
	*S3
	timeout   time.Duration
	client    *minio.Client
	transport *http.Transport
}

func (b *s3Bucket) connect() error {
	secure := b.Endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return err
	}
	transport.ResponseHeaderTimeout = 0 // request bounds the whole exchange
	if b.Roots != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: b.Roots}
	}
	client, err := minio.New(b.Endpoint.Host, &minio.Options{
		Secure: secure, Region: b.Region, Transport: transport, MaxRetries: 3,
		Creds: credentials.New(b.Credentials.provider(b.timeout)),
	})
	if err != nil {
		return err
	}
	// Firewalls and private networks know AWS by its ordinary names.
	client.SetS3EnableDualstack(false)
	b.client, b.transport = client, transport
	return nil
}

func (b *s3Bucket) release(context.Context) {}

func (b *s3Bucket) hangUp() {
	if b.transport != nil {
		b.transport.CloseIdleConnections()
	}
}

// request runs do, and cancels it once it has gone for the timeout without calling progress.
func (b *s3Bucket) request(ctx context.Context, do func(ctx context.Context, progress func()) error) error {
	if b.client == nil {
		if err := b.connect(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(b.timeout, func() { cancel(errTimeout) })
	defer watchdog.Stop()
	err := do(ctx, func() { watchdog.Reset(b.timeout) })
	// A listing that is cancelled between pages ends with no error.
	return cmp.Or(context.Cause(ctx), b.explain(err))
}

// explain keeps a refusal's code and drops its message, in which a server may quote credentials.
func (b *s3Bucket) explain(err error) error {
	refusal, ok := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !ok:
		return explainExchange(err)
	case refusal.StatusCode == http.StatusPreconditionFailed:
		return errChanged
	case refusal.Region != "" && b.Region != "" && refusal.Region != b.Region:
		return fmt.Errorf("the server answered %s: the bucket is in the region %s", refusal.Code, refusal.Region)
	}
	return fmt.Errorf("the server answered %s", refusal.Code)
}

func (b *s3Bucket) listOptions(pageSize int) minio.ListObjectsOptions {
	return minio.ListObjectsOptions{Prefix: b.Prefix, Recursive: true, MaxKeys: pageSize, FetchOwner: new(false)}
}

func (b *s3Bucket) list(ctx context.Context, found func(File)) error {
	return b.request(ctx, func(ctx context.Context, progress func()) error {
		listed := 0
		for object := range b.client.ListObjectsIter(ctx, b.Bucket, b.listOptions(1000)) {
			if object.Err != nil {
				return object.Err
			}
			if listed++; listed > maxListed {
				return errTooMany
			}
			// Consoles make an empty object to stand for a folder.
			if progress(); !strings.HasSuffix(object.Key, "/") {
				found(File{
					Name: strings.TrimPrefix(object.Key, b.folder()), Size: object.Size, modified: object.LastModified,
					Version: cmp.Or(object.ETag, sizeAndTime(object.Size, object.LastModified)),
				})
			}
		}
		return nil
	})
}

func (b *s3Bucket) ping(ctx context.Context) error {
	return b.request(ctx, func(ctx context.Context, _ func()) error {
		for object := range b.client.ListObjectsIter(ctx, b.Bucket, b.listOptions(1)) {
			return object.Err
		}
		return nil
	})
}

func (b *s3Bucket) read(ctx context.Context, file File, block []byte, offset int64) error {
	last, hasETag := offset+int64(len(block))-1, file.Version != sizeAndTime(file.Size, file.modified)
	var options minio.GetObjectOptions
	if options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, last)); hasETag {
		options.Set("If-Match", `"`+file.Version+`"`)
	}
	return b.request(ctx, func(ctx context.Context, _ func()) error {
		body, object, header, err := minio.Core{Client: b.client}.GetObject(ctx, b.Bucket, b.folder()+file.Name, options)
		if err != nil {
			return err
		}
		defer body.Close() //nolint:errcheck // it was only read

		// Not every server heeds If-Match, or Range.
		if hasETag && object.ETag != file.Version || !hasETag && object.LastModified.Unix() != file.modified.Unix() {
			return errChanged
		}
		sent := cmp.Or(header.Get("Content-Range"), fmt.Sprintf("bytes 0-%d/%d", object.Size-1, object.Size))
		if asked := fmt.Sprintf("bytes %d-%d/%d", offset, last, file.Size); sent != asked {
			return fmt.Errorf("the server sent %s in place of %s", sent, asked)
		}
		_, err = io.ReadFull(body, block)
		return err
	})
}
