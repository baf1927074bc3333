package fetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"
)

// A transport adds the Hub's token and a time limit on silence. It sees each
// hop of a redirect by itself, so the token cannot follow one to another host.
type transport struct{ *http.Transport }

// newTransport speaks HTTP/1 only: HTTP/2 would put all downloads on one connection.
func newTransport() transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return transport{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		Protocols:           &protocols,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
	}}
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	req = req.Clone(ctx)
	if token := hubToken(); token != "" && onHub(req.URL) && req.Header.Get("Authorization") == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	resp, err := t.Transport.RoundTrip(req)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	resp.Body = watchedBody{resp.Body, watchdog, cancel}
	return resp, nil
}

// A watchedBody ends its request when a Read waits too long. Time between reads does not count.
type watchedBody struct {
	body     io.ReadCloser
	watchdog *time.Timer
	cancel   context.CancelCauseFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(stallTimeout)
	defer b.watchdog.Stop()
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
