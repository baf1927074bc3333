package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	maxRetries = 8
	// maxUnreachable bounds the attempts on a host that is unknown or refuses: that is mostly a typo.
	maxUnreachable = 5
	maxRedirects   = 10
	// maxRetryAfter is twice the window of the Hub's rate limits.
	maxRetryAfter = 10 * time.Minute
)

// Variables, so that tests can shorten them.
var (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	stallTimeout = time.Minute
)

var (
	errStalled   = errors.New("the server stopped sending")
	errRedirects = errors.New("too many redirects")
	// rateLimitReset finds the seconds left in a used-up RateLimit header, which the Hub sends.
	rateLimitReset = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d+)`)
	httpClient     = &http.Client{Transport: newTransport(), CheckRedirect: checkRedirect}
)

// A statusError is an answer that does not hold the file.
type statusError struct {
	code int
	hub  bool
}

func (e statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.code, http.StatusText(e.code)))
	if e.hub && e.denied() {
		text += " (a private or gated dataset needs HF_TOKEN, from an account with access to it)"
	}
	return text
}

func (e statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.code == http.StatusNotFound || e.code == http.StatusGone)
}

func (e statusError) denied() bool {
	return e.code == http.StatusUnauthorized || e.code == http.StatusForbidden
}

// IsDenied reports whether a server answered 401 or 403, as S3 also does for an absent key.
func IsDenied(err error) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.denied()
}

// get requests a URL, with retries. With a Range in header, the status may be
// 200, 206 or 416; without one it is 200.
func get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("not a valid URL") // the cause may quote a password
	}
	if !isHTTP(address) || req.URL.Host == "" {
		return nil, fmt.Errorf("%q is not an http(s) URL with a host", Label(address))
	}
	req.Header = header
	req.Header.Set("Accept-Encoding", "identity") // offsets must count the stored bytes
	req.Header.Set("User-Agent", "fmriprep-go")
	client := retryablehttp.Client{
		HTTPClient: httpClient, RetryWaitMin: firstBackoff, RetryWaitMax: maxBackoff, RetryMax: maxRetries,
		CheckRetry: newRetryPolicy(), Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), withoutURL(err))
	}
	ranged := resp.StatusCode == http.StatusPartialContent || resp.StatusCode == http.StatusRequestedRangeNotSatisfiable
	if resp.StatusCode == http.StatusOK || ranged && header.Get("Range") != "" {
		return resp, nil
	}
	release(resp.Body)
	return nil, statusError{resp.StatusCode, onHub(resp.Request.URL)}
}

// withoutURL reduces an error of net/http to text that is free of secrets.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the server closed the connection")
	}
	return errors.New(redact(err.Error()))
}

// newRetryPolicy returns the policy for one request.
func newRetryPolicy() retryablehttp.CheckRetry {
	unreachable := 0
	return func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		dnsErr, isDNS := errors.AsType[*net.DNSError](err)
		switch {
		case errors.Is(err, errRedirects):
			return false, nil
		case errors.Is(err, syscall.ECONNREFUSED) || isDNS && dnsErr.IsNotFound:
			unreachable++
			return unreachable < maxUnreachable, nil
		case err == nil && resp.StatusCode == http.StatusRequestTimeout:
			return true, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	}
}

// backoff doubles the wait with each attempt, or waits as long as the server asks.
func backoff(first, longest time.Duration, attempt int, resp *http.Response) time.Duration {
	asked := retryablehttp.DefaultBackoff(first, longest, attempt, resp)
	if resp != nil {
		if match := rateLimitReset.FindStringSubmatch(resp.Header.Get("RateLimit")); match != nil {
			seconds, _ := strconv.ParseInt(match[1], 10, 32) // too large a number gives the largest
			asked = max(asked, time.Duration(seconds)*time.Second)
		}
	}
	return max(min(asked, maxRetryAfter), retryablehttp.DefaultBackoff(first, longest, attempt, nil))
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errRedirects
	}
	req.Header.Del("Referer") // it would carry a signed query
	if first := via[0].URL; origin(first) == origin(req.URL) {
		req.URL.User = cmp.Or(req.URL.User, first.User)
	}
	return nil
}

// origin returns the scheme, host and port: the bounds within which a secret may travel.
func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// release closes something that was only read, so that an error has no meaning.
func release(c io.Closer) { _ = c.Close() }
