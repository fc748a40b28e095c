package netbox

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// An Error is an answer from NetBox with a status other than 2xx.
type Error struct {
	Status int
	Path   string
	// Body is NetBox's own JSON explanation, or nil if it gave none.
	Body any

	message  string
	badToken bool
}

func (e *Error) Error() string { return e.message }

// Is makes a refused token match [ErrConfig].
func (e *Error) Is(target error) bool { return target == ErrConfig && e.badToken }

// Forbidden reports whether err says that the token is good but lacks a permission.
func Forbidden(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusForbidden && e.Body != nil && !e.badToken
}

// Fields returns NetBox's complaint about each filter or field that it names.
func (e *Error) Fields() map[string]string {
	fields := map[string]string{}
	body, _ := e.Body.(Object)
	for name, complaint := range body {
		fields[name] = flatten(complaint)
	}
	return fields
}

func (c *Client) statusError(path string, resp *Response, body []byte) error {
	e := &Error{Status: resp.Status, Path: path}
	if json.Unmarshal(body, &e.Body) != nil {
		e.Body = nil
	}
	detail := strings.TrimSuffix(flatten(e.Body), ".")
	if detail == "" {
		detail = http.StatusText(e.Status)
	}
	refused := e.Body != nil && (e.Status == http.StatusForbidden || e.Status == http.StatusUnauthorized)
	switch {
	case e.Status/100 == 3:
		e.message = fmt.Sprintf("%s redirects to %s: set NETBOX_URL to the final address, and let /api/ past any login page", c.base, redirectTarget(resp.Header))
	case refused && c.auth == "":
		e.badToken = true
		e.message = "NETBOX_TOKEN is not set, and NetBox asks for one: make a token under your profile's API Tokens"
	case refused && strings.Contains(detail, "permission to perform"):
		e.message = fmt.Sprintf("NetBox denies this token access to %s (403): ask an administrator for that permission", path)
	case refused:
		e.badToken = true
		e.message = fmt.Sprintf("NetBox refused the token (%s): check NETBOX_TOKEN, its expiry and its allowed addresses", detail)
	case e.Status == http.StatusTooManyRequests:
		e.message = fmt.Sprintf("NetBox is limiting requests for %s (429): wait, or lower NETBOX_MAX_IN_FLIGHT", path)
	case e.Status >= 500:
		e.message = fmt.Sprintf("NetBox failed on %s (%d, %s): try again, or see its logs", path, e.Status, detail)
	case e.Body == nil:
		e.message = fmt.Sprintf("%s/api/%s is not NetBox's API (%d, %s): check NETBOX_URL, its base path and any proxy in front", c.base, path, e.Status, detail)
	default:
		e.message = fmt.Sprintf("NetBox answered %d for %s: %s", e.Status, path, detail)
	}
	return e
}

// redirectTarget leaves out the query, where a login page keeps its secrets.
func redirectTarget(header http.Header) string {
	u, err := url.Parse(header.Get("Location"))
	if err != nil || *u == (url.URL{}) {
		return "another address"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (c *Client) notJSON(path string) error {
	return fmt.Errorf("%s/api/%s did not answer with NetBox's JSON: check NETBOX_URL, and let /api/ past any login page", c.base, path)
}

// transportError explains a request that got no whole answer, and says whether
// another try might.
func (c *Client) transportError(err error) (retry bool, _ error) {
	if u, ok := errors.AsType[*url.Error](err); ok {
		if u.Timeout() {
			return false, fmt.Errorf("NetBox at %s did not answer in time: check that it is up and not overloaded", c.base)
		}
		err = u.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false, configErrorf("the certificate of %s is not trusted (%w): set NETBOX_CA_FILE to your authority's PEM file", c.base, err)
	}
	op, ok := errors.AsType[*net.OpError](err)
	if (ok && op.Op != "dial") || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true, fmt.Errorf("the connection to NetBox at %s broke (%w): try again", c.base, err)
	}
	return false, fmt.Errorf("cannot reach NetBox at %s (%w): check NETBOX_URL and the network", c.base, err)
}

// flatten puts NetBox's nested error messages on one line.
func flatten(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
	case []any:
		for _, item := range v {
			parts = append(parts, flatten(item))
		}
	case Object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "detail" {
				parts = append(parts, key+":")
			}
			parts = append(parts, flatten(v[key]))
		}
	default:
		parts = append(parts, fmt.Sprint(v))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
