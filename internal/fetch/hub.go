package fetch

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	hubPrefix    = "hf://datasets/"
	maxPageBytes = 64 << 20
	// hubRevision is one segment of a path, but for the refs that the Hub makes itself.
	hubRevision = `(refs/convert/[\w.-]+|refs/pr/\d+|[^/]+)`
)

var (
	hubLocation = regexp.MustCompile(`(?s)^` + hubPrefix + `([\w.-]+/[\w.-]+)(?:@` + hubRevision + `)?(?:/(.*))?$`)
	hubWebPath  = regexp.MustCompile(`^/datasets/([\w.-]+/[\w.-]+)(?:/?|/(?:resolve|tree|blob)/` + hubRevision + `(?:/(.*))?)$`)
	nextLink    = regexp.MustCompile(`<([^>]*)>[^<]*;\s*rel="?next\b`)
)

func hubToken() string { return strings.TrimSpace(os.Getenv("HF_TOKEN")) }

func hubEndpoint() string {
	return strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"), "/")
}

// onHub reports whether u has the endpoint's scheme, host and port.
func onHub(u *url.URL) bool {
	endpoint, err := url.Parse(hubEndpoint())
	return err == nil && origin(endpoint) == origin(u)
}

// A hubPath is a file or folder in a dataset of the Hugging Face Hub.
type hubPath struct {
	endpoint, repo, revision, path string
}

// parseHub reads an hf:// location, or a dataset's URL on the endpoint.
func parseHub(location string) (hubPath, bool) {
	if match := hubLocation.FindStringSubmatch(location); match != nil {
		return newHubPath(hubEndpoint(), match[1], match[2], match[3]), true
	}
	u, err := url.Parse(location)
	if err != nil || !onHub(u) {
		return hubPath{}, false
	}
	endpoint, _ := url.Parse(hubEndpoint()) // onHub has parsed it
	endpoint.User = cmp.Or(u.User, endpoint.User)
	match := hubWebPath.FindStringSubmatch(strings.TrimPrefix(u.EscapedPath(), endpoint.EscapedPath()))
	if match == nil {
		return hubPath{}, false
	}
	return newHubPath(endpoint.String(), match[1], match[2], unescape(match[3])), true
}

func newHubPath(endpoint, repo, revision, name string) hubPath {
	return hubPath{endpoint, repo, cmp.Or(unescape(revision), "main"), path.Clean("/" + name)[1:]}
}

func (h hubPath) downloadURL() string {
	return fmt.Sprintf("%s/datasets/%s/resolve/%s/%s", h.endpoint, h.repo, url.PathEscape(h.revision), escapePath(h.path))
}

func (h hubPath) treeURL() string {
	tree := fmt.Sprintf("%s/api/datasets/%s/tree/%s/%s", h.endpoint, h.repo, url.PathEscape(h.revision), escapePath(h.path))
	return strings.TrimSuffix(tree, "/") + "?recursive=true"
}

// hubDownloadURL turns the URL of a dataset's web page into that of its content.
// Any other URL stays as it is.
func hubDownloadURL(address string) string {
	h, ok := parseHub(address)
	if !ok {
		return address
	}
	_, query := cutQuery(address)
	return h.downloadURL() + query
}

// downloadURL returns the URL that serves a remote location.
func downloadURL(location string) (string, error) {
	if isHTTP(location) {
		return hubDownloadURL(location), nil
	}
	if err := checkScheme(location); err != nil {
		return "", err
	}
	h, ok := parseHub(location)
	if !ok {
		return "", errors.New("expected " + hubPrefix + "OWNER/NAME[@REVISION]/PATH")
	}
	return h.downloadURL(), nil
}

type hubEntry struct {
	Type string `json:"type"`
	Path string `json:"path"`
}

// list returns the visible files under h, relative to it.
func (h hubPath) list(ctx context.Context) ([]string, error) {
	var files []string
	folder := strings.TrimPrefix(h.path+"/", "/")
	seen := map[string]bool{}
	for page := h.treeURL(); page != ""; {
		if seen[page] {
			return nil, errors.New("the pages of the listing go round in a circle")
		}
		seen[page] = true
		entries, next, err := readHubPage(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name, inside := strings.CutPrefix(entry.Path, folder)
			if inside && entry.Type == "file" && !slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
				files = append(files, name)
			}
		}
		page = next
	}
	return files, nil
}

// readHubPage returns a page of the tree API and the next page's URL, if any.
func readHubPage(ctx context.Context, address string) (entries []hubEntry, next string, err error) {
	body, err := openDownload(ctx, address)
	if err != nil {
		return nil, "", err
	}
	defer release(body)
	if err := json.UnmarshalRead(io.LimitReader(body, maxPageBytes), &entries); err != nil {
		return nil, "", fmt.Errorf("cannot read the Hub's listing: %w", err)
	}
	next, err = nextPage(body.resp)
	return entries, next, err
}

func nextPage(resp *http.Response) (string, error) {
	match := nextLink.FindStringSubmatch(strings.Join(resp.Header.Values("Link"), ","))
	if match == nil {
		return "", nil
	}
	next, err := resp.Request.URL.Parse(match[1])
	if err != nil {
		return "", withoutURL(err)
	}
	return next.String(), nil
}
