// Package httpclient holds the HTTP client that model providers share.
package httpclient

import (
	"net/http"
	"sync"
)

// Shared returns a client for long streams to a few hosts. The standard one
// keeps only two idle connections to a host, so a busy server would pay for a
// handshake on most model calls.
var Shared = sync.OnceValue(func() *http.Client {
	transport, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultClient
	}
	transport = transport.Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	return &http.Client{Transport: transport}
})
