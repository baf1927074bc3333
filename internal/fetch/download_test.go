package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A cutWriter drops the connection after some bytes of the body.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; n < len(p) {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func serveBytes(w http.ResponseWriter, r *http.Request, etag string, data []byte) {
	if etag != "" {
		w.Header().Set("ETag", etag)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// flaky serves the nth request, from 1, and cuts its body after n steps.
func flaky(t *testing.T, step int, handler func(w http.ResponseWriter, r *http.Request, n int)) (address string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		n := int(requests.Add(1))
		handler(&cutWriter{w, n * step}, r, n)
	}) + "/a.tar?sig=" + secret, requests
}

func TestCutBodyContinues(t *testing.T) {
	data := noise(21_000)
	for name, c := range map[string]struct {
		most    int64 // requests; ranges need fewer
		handler func(w http.ResponseWriter, r *http.Request, n int)
	}{
		"etag": {20, func(w http.ResponseWriter, r *http.Request, _ int) { serveBytes(w, r, `"1"`, data) }},
		"time": {20, func(w http.ResponseWriter, r *http.Request, _ int) {
			w.Header().Set("ETag", `W/"1"`)
			http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
		}},
		"no validator": {210, func(w http.ResponseWriter, r *http.Request, _ int) { serveBytes(w, r, "", data) }},
		"no ranges or length": {210, func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("ETag", `"1"`)
			must(w.Write(data))
		}},
		"wrong range": {210, func(w http.ResponseWriter, r *http.Request, _ int) {
			if r.Header.Get("Range") != "" {
				r.Header.Set("Range", "bytes=1-")
			}
			serveBytes(w, r, `"1"`, data)
		}},
		"content encoding": {30, func(w http.ResponseWriter, r *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "gzip")
			serveBytes(w, r, `"1"`, gzipOf(data))
		}},
		"busy in between": {30, func(w http.ResponseWriter, r *http.Request, n int) {
			if n%2 == 1 {
				w.WriteHeader([]int{408, 429, 503}[n%3])
				return
			}
			serveBytes(w, r, `"1"`, data)
		}},
	} {
		address, requests := flaky(t, 100, c.handler)
		if got, err := readAll(t, address); err != nil || !bytes.Equal(got, data) || requests.Load() > c.most {
			t.Errorf("%s: %d bytes in %d requests, %v", name, len(got), requests.Load(), err)
		}
	}
}

func TestChangedFileIsAnError(t *testing.T) {
	data := noise(5000)
	for _, c := range []struct {
		etags [2]string
		later []byte
	}{
		{[2]string{`"1"`, `"2"`}, data},
		{[2]string{`"1"`, `"1"`}, data[:4000]},
		{[2]string{`"1"`, `"1"`}, data[:10]},
		{[2]string{}, slices.Concat([]byte("x"), data[1:])},
	} {
		address, _ := flaky(t, 1000, func(w http.ResponseWriter, r *http.Request, n int) {
			version := min(n-1, 1)
			serveBytes(w, r, c.etags[version], [][]byte{data, c.later}[version])
		})
		_, err := readAll(t, address)
		wantError(t, err, "/a.tar: the file changed")
	}
}

func TestStalledServerTimesOut(t *testing.T) {
	defer func(before time.Duration) { stallTimeout = before }(stallTimeout)
	stallTimeout = 50 * time.Millisecond
	data := noise(5000)
	var requests atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); {
		case r.URL.Path == "/never" || n == 2:
			w.Header().Set("ETag", `"1"`)
			must(must(w.Write(data[:999])), http.NewResponseController(w).Flush())
		case n > 2:
			serveBytes(w, r, `"1"`, data)
			return
		}
		<-r.Context().Done()
	})
	if got, err := readAll(t, address); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	_, err := readAll(t, address+"/never")
	wantError(t, err, "stopped sending")
}

func TestHTTPErrors(t *testing.T) {
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", to+"?sig="+secret)
			w.WriteHeader(http.StatusFound)
		}
	}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secret, code) }
	}
	hangUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":         status(404),
		"403 Forbidden":         status(403),
		"429 Too Many Requests": status(429),
		"206 Partial Content":   status(206),
		"too many redirects":    redirect("/again"),
		"Location header":       redirect("/%zz"),
		"closed the connection": redirect(hangUp),
		"broke off after 9 bytes": func(w http.ResponseWriter, r *http.Request) {
			serveBytes(&cutWriter{w, 9}, r, "", noise(99))
		},
		"continue after 9 bytes: HTTP 404": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				http.NotFound(w, r)
				return
			}
			serveBytes(&cutWriter{w, 9}, r, `"1"`, noise(99))
		},
	} {
		address := serve(t, handler) + "/a.tar"
		_, err := readAll(t, strings.Replace(address, "//", "//u:"+secret+"@", 1)+"?sig="+secret)
		wantError(t, err, address+": ", want)
		if errors.Is(err, fs.ErrNotExist) != (want == "404 Not Found") || IsDenied(err) != (want == "403 Forbidden") {
			t.Errorf("%v is of the wrong kind", err)
		}
	}
	_, err := readAll(t, strings.Replace(hangUp, "//", "//u:"+secret+"%zz@", 1))
	wantError(t, err, "not a valid URL")
}

func TestBackoff(t *testing.T) {
	for _, c := range []struct {
		attempt      int
		header, text string
		want         time.Duration
	}{
		{2, "Retry-After", "soon", 4 * time.Second},
		{9, "Retry-After", "0", 30 * time.Second},
		{0, "Retry-After", "90", 90 * time.Second},
		{0, "Retry-After", "86400", maxRetryAfter},
		{0, "RateLimit", `"resolvers";r=0;t=55`, 55 * time.Second},
		{0, "RateLimit", `"resolvers";r=7;t=55`, time.Second},
	} {
		resp := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{}}
		resp.Header.Set(c.header, c.text)
		if got := backoff(time.Second, 30*time.Second, c.attempt, resp); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSecretsStayOnTheirHost(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		must(fmt.Fprint(w, "other:", r.Header.Get("Authorization"), r.Referer(), r.URL.RawQuery))
	})
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		target := map[string]string{"/relative": "end", "/absolute": "http://" + r.Host + "/end", "/away": other}[r.URL.Path]
		if target == "" {
			must(fmt.Fprint(w, "home:", r.Header.Get("Authorization")))
			return
		}
		http.Redirect(w, r, target, http.StatusFound)
	})
	t.Setenv("HF_ENDPOINT", home+"/")
	withUser := strings.Replace(home, "//", "//u:p@", 1)
	for address, want := range map[string]string{
		home + "/relative":       "home:Bearer hf_" + secret,
		withUser + "/relative":   "home:Basic dTpw",
		withUser + "/absolute":   "home:Basic dTpw",
		home + "/away?sig=1":     "other:",
		withUser + "/away?sig=1": "other:",
		other:                    "other:",
	} {
		if got, err := readAll(t, address); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestStatHTTP(t *testing.T) {
	const date = "Sun, 09 Sep 2001 01:46:40 GMT"
	for want, handler := range map[Info]http.HandlerFunc{
		{99, `"1"`}: func(w http.ResponseWriter, r *http.Request) { serveBytes(w, r, `W/"1"`, noise(99)) },
		{0, ""}:     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestedRangeNotSatisfiable) },
		{3, date}: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", date)
			must(w.Write(noise(3)))
		},
		unknown: func(w http.ResponseWriter, _ *http.Request) { must(0, http.NewResponseController(w).Flush()) },
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			handler(w, r)
		})
		if got, err := Stat(t.Context(), address); err != nil || got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}
