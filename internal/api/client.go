package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/desk"
)

// Client is the desk of a service elsewhere.
type Client struct {
	base, token string
	http        *http.Client
}

// NewClient takes the service's address. The token and the certificates may be empty.
func NewClient(address, token string, secure *tls.Config) *Client {
	return &Client{strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/v1"), strings.TrimSpace(token), &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 11 * time.Minute},
		// A redirect would take the token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (e endpoint[In, Out]) call(ctx context.Context, c *Client, in In) (out Out, err error) {
	err = e.send(ctx, c, in, func(body *json.Decoder) error { return cutShort(body.Decode(&out)) })
	return out, err
}

func (e endpoint[In, Out]) each(ctx context.Context, c *Client, in In, found func(Out) error) error {
	return e.send(ctx, c, in, func(body *json.Decoder) error {
		for {
			var out Out
			if err := body.Decode(&out); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return cutShort(err)
			}
			if err := found(out); err != nil {
				return err
			}
		}
	})
}

func (e endpoint[In, Out]) encode(in In) (address string, body []byte) {
	if e.bind == nil {
		return e.path, Line(in)
	}
	path, query := e.path, url.Values{}
	for _, p := range e.bind(&in) {
		if e.hasInPath(p.name) {
			path = strings.Replace(path, "{"+p.name+"}", url.PathEscape(strings.Join(p.values(), "")), 1)
		} else {
			query[p.name] = p.values()
		}
	}
	return path + "?" + query.Encode(), nil
}

// send calls read with the body of a success.
func (e endpoint[In, Out]) send(ctx context.Context, c *Client, in In, read func(*json.Decoder) error) error {
	address, body := e.encode(in)
	request, err := http.NewRequestWithContext(ctx, e.method, c.base+strings.TrimSuffix(address, "?"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Header.Set("Content-Type", jsonType)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w: check TIEOUT_API_URL", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != e.media {
		return decode.Secrets{c.token}.HideIn(problemIn(response))
	}
	return read(json.NewDecoder(response.Body))
}

func problemIn(response *http.Response) error {
	var problem Problem
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&problem) != nil || problem.Error == "" {
		return fmt.Errorf("%s answered %d, and not as Tieout does: check TIEOUT_API_URL", response.Request.URL.Host, response.StatusCode)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("the service refused the sign-in (%s): check TIEOUT_API_TOKEN", problem.Error)
	}
	for fault, status := range statuses {
		if status == response.StatusCode {
			return desk.Refusal(fault, "%s", problem.Error)
		}
	}
	return errors.New(problem.Error)
}

func cutShort(err error) error {
	if err != nil {
		return fmt.Errorf("the service's answer was cut short: %w", err)
	}
	return nil
}
