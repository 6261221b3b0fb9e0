package cluster

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"strings"

	commonconfig "github.com/prometheus/common/config"
)

// Client reaches peers. It goes straight to each, follows no redirect and keeps no connection.
type Client struct {
	transport http.RoundTripper
	scheme    string
}

// NewClient takes TLS settings and a password from a file in Prometheus' HTTP client
// format. With no file it speaks plain HTTP.
func NewClient(path string) (*Client, error) {
	const maxHeader = 4 << 10
	transport := &http.Transport{
		// Connecting goes on after its request has ended, so it needs limits of its own.
		DialContext: (&net.Dialer{Timeout: askLimit}).DialContext, TLSHandshakeTimeout: askLimit,
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHeader,
	}
	client := &Client{transport, "http"}
	if path == "" {
		return client, nil
	}
	config, _, err := commonconfig.LoadHTTPConfigFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	rest := *config
	rest.TLSConfig, rest.BasicAuth = commonconfig.TLSConfig{}, nil
	if !reflect.DeepEqual(rest, commonconfig.DefaultHTTPClientConfig) {
		return nil, errors.New(path + ": only tls_config and basic_auth apply between agents")
	}
	if !reflect.ValueOf(config.TLSConfig).IsZero() {
		if transport.TLSClientConfig, err = commonconfig.NewTLSConfig(&config.TLSConfig); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		client.scheme = "https"
	}
	if auth := config.BasicAuth; auth != nil {
		client.transport = commonconfig.NewBasicAuthRoundTripper(secret(auth.Username, auth.UsernameFile), secret(string(auth.Password), auth.PasswordFile), transport)
	}
	return client, nil
}

func secret(inline, file string) commonconfig.SecretReader {
	if file != "" {
		return commonconfig.NewFileSecret(file)
	}
	return commonconfig.NewInlineSecret(inline)
}
