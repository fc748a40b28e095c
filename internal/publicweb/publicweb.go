// Package publicweb fetches pages from the public internet, and from nowhere else.
package publicweb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxBody      = 10 << 20
	maxRedirects = 10
	timeout      = time.Minute
)

// A Client fetches pages. It uses no proxy, which would hide the address that is reached.
// The zero value uses the system's resolver and network.
type Client struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Page is a successful response.
type Page struct {
	URL         *url.URL // after redirects
	ContentType string   // the whole header
	MediaType   string
	Body        []byte
}

// Get fetches an http or https URL. It follows redirects within a host. One to
// another host is an error that names the new URL, which may need its own permission.
func (c Client) Get(ctx context.Context, address string) (*Page, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" || req.URL.User != nil {
		return nil, errors.New("want a URL that starts with http:// or https:// and holds no password")
	}
	req.Header.Set("User-Agent", "Ferrule")
	req.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	client := &http.Client{
		Transport:     &http.Transport{DialContext: c.dial, ForceAttemptHTTP2: true, DisableKeepAlives: true},
		CheckRedirect: checkRedirect,
		Timeout:       timeout,
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("get %s: %s", address, resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", address, err)
	}
	if len(body) > maxBody {
		return nil, fmt.Errorf("get %s: larger than %d MB", address, maxBody>>20)
	}
	page := &Page{URL: resp.Request.URL, ContentType: resp.Header.Get("Content-Type"), Body: body}
	if page.ContentType == "" {
		page.ContentType = http.DetectContentType(body)
	}
	page.MediaType, _, _ = mime.ParseMediaType(page.ContentType) // empty if malformed
	return page, nil
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	if !strings.EqualFold(req.URL.Hostname(), via[0].URL.Hostname()) {
		return fmt.Errorf("%s redirects to another host: fetch the new URL to follow it", via[0].URL)
	}
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// dial connects to the very addresses that it has checked, so a second DNS answer cannot differ.
func (c Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if c.Lookup == nil {
		c.Lookup = net.DefaultResolver.LookupNetIP
	}
	if c.Dial == nil {
		c.Dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := c.Lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addrs, isPrivate) {
		return nil, fmt.Errorf("%s has a private address, which may not be fetched", host)
	}
	err = fmt.Errorf("%s has no address", host)
	for _, addr := range addrs {
		var conn net.Conn
		if conn, err = c.Dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap()
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	if in("64:ff9b::/96") { // NAT64 carries an IPv4 address
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || addr.Is6() && !in("2000::/3") || slices.ContainsFunc([]string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"168.63.129.16/32",       // Azure's host agent
		"2001::/32", "2002::/16", // tunnels to IPv4
	}, in)
}
