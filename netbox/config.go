// Package netbox reads a NetBox server through its REST API.
//
// A [Client] is the one way in: it removes secrets from every answer, retries
// reads, bounds the requests in flight and turns failures into one line with a
// cause and a remedy. A [Catalog], distilled from the server's own schema, says
// which tables, columns, filters and operations that server has.
package netbox

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// Config says how to reach a NetBox server.
type Config struct {
	// URL is the server's address, with or without a base path and "/api".
	URL string
	// Token is a v1 or v2 API token. It may be empty if every caller brings
	// their own to [Client.WithToken], or the server allows anonymous reads.
	Token string
	// CAFile names a PEM file of certificates to trust beside the system's.
	CAFile string
	// InsecureSkipVerify accepts any certificate.
	InsecureSkipVerify bool
	// MaxInFlight bounds concurrent requests, over all tokens. Zero means 4.
	MaxInFlight int
	// CacheDir is where distilled schemas are kept. Empty keeps them in memory.
	CacheDir string
	// ShowSecrets lets keys, passwords and config contexts through.
	ShowSecrets bool
	// Transport replaces the HTTP transport, and with it the TLS settings.
	Transport http.RoundTripper
	// WrapTransport, if set, goes around the transport, as tracing does.
	WrapTransport func(http.RoundTripper) http.RoundTripper
	// Logger receives retries as warnings and requests at debug level.
	Logger *slog.Logger
}

// ErrConfig matches errors that a change of settings would cure.
var ErrConfig = errors.New("NetBox is not set up")

type configError struct{ error }

func (configError) Is(target error) bool { return target == ErrConfig }

func configErrorf(format string, args ...any) error {
	return configError{fmt.Errorf(format, args...)}
}

// ConfigFromEnv reads NETBOX_URL, NETBOX_TOKEN, NETBOX_CA_FILE,
// NETBOX_MAX_IN_FLIGHT and VERIFY_SSL through getenv, such as [os.Getenv].
func ConfigFromEnv(getenv func(string) string) (Config, error) {
	cfg := Config{URL: getenv("NETBOX_URL"), Token: getenv("NETBOX_TOKEN"), CAFile: getenv("NETBOX_CA_FILE")}
	if v := getenv("VERIFY_SSL"); v != "" {
		// The further spellings are those that NetBox Labs' MCP server takes.
		verify, err := strconv.ParseBool(strings.NewReplacer("yes", "1", "on", "1", "no", "0", "off", "0").Replace(strings.ToLower(v)))
		if err != nil {
			return cfg, configErrorf("VERIFY_SSL is %q: use true or false", v)
		}
		cfg.InsecureSkipVerify = !verify
	}
	if v := getenv("NETBOX_MAX_IN_FLIGHT"); v != "" {
		n, err := strconv.Atoi(v)
		if err != nil || n < 1 {
			return cfg, configErrorf("NETBOX_MAX_IN_FLIGHT is %q: use a number from 1 up", v)
		}
		cfg.MaxInFlight = n
	}
	return cfg, nil
}

// NewClient checks the form of cfg and returns a client. It sends nothing.
func NewClient(cfg Config) (*Client, error) {
	base, err := baseURL(cfg.URL)
	if err != nil {
		return nil, err
	}
	inFlight := cmp.Or(max(cfg.MaxInFlight, 0), 4)
	transport := cfg.Transport
	if transport == nil {
		if transport, err = newTransport(cfg, inFlight); err != nil {
			return nil, err
		}
	}
	if cfg.WrapTransport != nil {
		transport = cfg.WrapTransport(transport)
	}
	c := &Client{server: &server{
		base: base,
		http: &http.Client{
			Transport: transport,
			Timeout:   2 * time.Minute,
			// A redirect leads to a login page, or would turn a write into a read.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		slots:       make(lock, inFlight),
		schemaLock:  newLock(),
		cacheDir:    cfg.CacheDir,
		showSecrets: cfg.ShowSecrets,
		log:         cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
	}, catalogLock: newLock()}
	if strings.TrimSpace(cfg.Token) == "" {
		return c, nil
	}
	return c.WithToken(cfg.Token)
}

func newTransport(cfg Config, inFlight int) (http.RoundTripper, error) {
	tlsConfig := &tls.Config{InsecureSkipVerify: cfg.InsecureSkipVerify} //nolint:gosec // The user asked for it.
	if cfg.CAFile != "" {
		pem, err := os.ReadFile(cfg.CAFile)
		if err != nil {
			return nil, configErrorf("NETBOX_CA_FILE: %w", err)
		}
		if tlsConfig.RootCAs, err = x509.SystemCertPool(); err != nil {
			tlsConfig.RootCAs = x509.NewCertPool()
		}
		if !tlsConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, configErrorf("NETBOX_CA_FILE: %s holds no PEM certificate", cfg.CAFile)
		}
	}
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.TLSClientConfig = tlsConfig
	t.MaxIdleConnsPerHost = inFlight
	return t, nil
}

// baseURL returns the address of the web interface, with no final slash.
func baseURL(raw string) (string, error) {
	const example = "such as https://netbox.example.com"
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return "", configErrorf("NETBOX_URL is not set: set it to your NetBox's address, %s", example)
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return "", configErrorf("NETBOX_URL is not a web address: give the scheme and host, %s", example)
	case u.User != nil:
		return "", configErrorf("NETBOX_URL holds a user name: remove it and set NETBOX_TOKEN")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/api")
	return u.Scheme + "://" + u.Host + path, nil
}

// authorization returns the Authorization header for a token, which may have
// been pasted with its scheme.
func authorization(token string) (string, error) {
	words := strings.Fields(token)
	if len(words) == 2 && (strings.EqualFold(words[0], "Token") || strings.EqualFold(words[0], "Bearer")) {
		words = words[1:]
	}
	if len(words) == 1 && !strings.ContainsFunc(words[0], func(r rune) bool { return r <= ' ' || r > '~' }) {
		token = words[0]
		key, secret, _ := strings.Cut(token, ".")
		if strings.HasPrefix(key, "nbt_") {
			if secret != "" {
				return "Bearer " + token, nil
			}
		} else if len(token) == 40 {
			return "Token " + token, nil
		}
	}
	return "", configErrorf("the NetBox token (NETBOX_TOKEN) is malformed: it is either 40 characters, or nbt_KEY.SECRET as shown once when it was made")
}
