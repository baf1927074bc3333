package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

var errChanged = errors.New("the file changed on the server during the download")

// A download is the body of a URL, continued wherever it is cut.
type download struct {
	ctx      context.Context
	address  string
	resp     *http.Response
	info     Info
	ifRange  string       // "" if the server gave nothing that can guard a range
	offset   int64        // bytes delivered
	sum      *xxh3.Hasher // of those bytes
	cut      error        // why resp cannot go on, if so
	failures int          // since the last byte delivered
}

func openDownload(ctx context.Context, address string) (*download, error) {
	resp, err := get(ctx, address, http.Header{}) //nolint:bodyclose // the download owns it
	if err != nil {
		return nil, err
	}
	ifRange := resp.Header.Get("ETag")
	if ifRange == "" || strings.HasPrefix(ifRange, "W/") {
		ifRange = resp.Header.Get("Last-Modified")
	}
	return &download{ctx: ctx, address: address, resp: resp, info: describe(resp), ifRange: ifRange, sum: xxh3.New()}, nil
}

func (d *download) Read(p []byte) (int, error) {
	for {
		if d.offset == d.info.Size {
			return 0, io.EOF
		}
		if d.cut != nil {
			if err := d.resume(); err != nil {
				return 0, err
			}
			continue
		}
		n, err := d.resp.Body.Read(p)
		d.offset += int64(n)
		_, _ = d.sum.Write(p[:n]) // a hash never fails
		d.cut = err
		if errors.Is(err, io.EOF) && d.info.Size < 0 {
			d.info.Size = d.offset
		}
		if n > 0 {
			d.failures = 0
		}
		if n > 0 || err == nil {
			return n, nil
		}
	}
}

func (d *download) Close() error { return d.resp.Body.Close() }

// resume makes one attempt to continue. It leaves cut set if another is needed.
func (d *download) resume() error {
	release(d.resp.Body)
	if err := d.pause(); err != nil {
		return err
	}
	header := http.Header{}
	if d.ifRange != "" {
		header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
		header.Set("If-Range", d.ifRange)
	}
	resp, err := get(d.ctx, d.address, header) //nolint:bodyclose // the download owns it
	if err != nil {
		// As text: a file that vanishes halfway must not pass for an absent, optional one.
		return fmt.Errorf("cannot continue after %d bytes: %s", d.offset, err.Error())
	}
	d.resp = resp
	if resp.StatusCode != http.StatusOK && !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.offset)) {
		d.ifRange = "" // not the range we asked for: next time, take the whole file
		return nil
	}
	now := describe(resp)
	if differ(now.Stamp, d.info.Stamp, "") || differ(now.Size, d.info.Size, -1) {
		return errChanged
	}
	d.info.Size, d.cut = max(d.info.Size, now.Size), nil
	if resp.StatusCode == http.StatusOK {
		return d.skipDelivered()
	}
	return nil
}

func differ[T comparable](a, b, unknown T) bool { return a != b && a != unknown && b != unknown }

// pause backs off after attempts that brought nothing, and gives up after too many.
func (d *download) pause() error {
	d.failures++
	switch {
	case d.failures > maxRetries:
		return fmt.Errorf("the download broke off after %d bytes: %w", d.offset, withoutURL(d.cut))
	case d.failures == 1:
		return d.ctx.Err()
	}
	select {
	case <-d.ctx.Done():
		return d.ctx.Err()
	case <-time.After(backoff(firstBackoff, maxBackoff, d.failures-2, nil)):
		return nil
	}
}

// skipDelivered reads past the start of a whole body, which must be what was delivered before.
func (d *download) skipDelivered() error {
	again := xxh3.New()
	if _, d.cut = io.CopyN(again, d.resp.Body, d.offset); d.cut == nil && again.Sum128() != d.sum.Sum128() {
		return errChanged
	}
	return nil
}

// describe returns the size and stamp of the whole file behind an answer.
func describe(resp *http.Response) Info {
	info := Info{Size: resp.ContentLength, Stamp: cmp.Or(resp.Header.Get("ETag"), resp.Header.Get("Last-Modified"))}
	if resp.StatusCode != http.StatusOK {
		_, total, _ := strings.Cut(resp.Header.Get("Content-Range"), "/")
		info.Size = -1
		if size, err := strconv.ParseUint(total, 10, 63); err == nil {
			info.Size = int64(size)
		}
	}
	// The Hub's redirect names the content; the ETag behind it depends on which store answers.
	for hop := resp; hop != nil; hop = hop.Request.Response {
		info.Stamp = cmp.Or(hop.Header.Get("X-Linked-Etag"), info.Stamp)
	}
	info.Stamp = strings.TrimPrefix(info.Stamp, "W/")
	return info
}
