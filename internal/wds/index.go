package wds

import (
	"archive/tar"
	"errors"
	"fmt"
	"path"
	"strings"
)

const (
	maxFiles     = 10_000_000
	maxNameBytes = 4096
	maxLinkDepth = 40
)

// index groups the files of a tar into samples and resolves links.
type index struct {
	samples []Sample
	byKey   map[string]int
	files   map[fileID]content // also those of no sample, which a link may name
	links   []link
	count   int
}

// fileID is a file's path, with the extension in lower case.
type fileID struct{ key, ext string }

// content is a range of the tar or, if target is set, a link to that path.
type content struct {
	offset, size int64
	target       string
}

// link is a member that is resolved once all files are known.
type link struct {
	sample, member int
	target         string
}

func newIndex() index {
	return index{byKey: map[string]int{}, files: map[fileID]content{}}
}

func idOf(name string) fileID {
	key, ext, _ := splitName(name)
	return fileID{key, strings.ToLower(ext)}
}

// add records the entry whose payload is at offset. Errors continue a sentence that names it.
func (x *index) add(header *tar.Header, offset int64) error {
	if max(len(header.Name), len(header.Linkname)) > maxNameBytes {
		return fmt.Errorf("has a name or link over the limit of %d bytes", maxNameBytes)
	}
	file, ok := x.contentOf(header, offset)
	if !ok {
		return nil
	}
	if x.count++; x.count > maxFiles {
		return fmt.Errorf("is past the limit of %d files in one tar", maxFiles)
	}
	key, ext, inSample := splitName(path.Clean(strings.TrimPrefix(header.Name, "./")))
	known := len(x.files)
	x.files[fileID{key, strings.ToLower(ext)}] = file
	if !inSample {
		return nil
	}
	if len(x.files) == known {
		return errors.New("appears twice: its key is a duplicate")
	}
	i := x.sampleFor(key)
	sample := &x.samples[i]
	if file.target != "" {
		x.links = append(x.links, link{sample: i, member: len(sample.Members), target: file.target})
	}
	sample.Members = append(sample.Members, Member{Ext: ext, Offset: file.offset, Size: file.size})
	return nil
}

// contentOf reports false for entries that are no files, such as folders.
func (x *index) contentOf(header *tar.Header, offset int64) (content, bool) {
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeCont:
		return content{offset: offset, size: header.Size}, !strings.HasSuffix(header.Name, "/")
	case tar.TypeLink:
		// A hard link means the latest file of that name, which a later one may replace.
		target := path.Clean(header.Linkname)
		if file, ok := x.files[idOf(target)]; ok {
			return file, true
		}
		return content{target: target}, true
	case tar.TypeSymlink:
		if path.IsAbs(header.Linkname) {
			return content{target: path.Clean(header.Linkname)}, true
		}
		return content{target: path.Join(path.Dir(header.Name), header.Linkname)}, true
	}
	return content{}, false
}

// sampleFor returns the index of the sample with this key, and adds it if it is new.
func (x *index) sampleFor(key string) int {
	last := len(x.samples) - 1
	if last >= 0 && x.samples[last].Key == key {
		return last
	}
	i, ok := x.byKey[key]
	if !ok {
		const usualMembers = 4
		i = len(x.samples)
		x.byKey[key] = i
		x.samples = append(x.samples, Sample{Key: key, Members: make([]Member, 0, usualMembers)})
	}
	return i
}

// finish resolves the remaining links and returns the samples.
func (x *index) finish() ([]Sample, error) {
	for _, l := range x.links {
		sample := x.samples[l.sample]
		member := &sample.Members[l.member]
		file, err := x.follow(l.target)
		if err != nil {
			return nil, fmt.Errorf("member %.200q %w", sample.Key+"."+member.Ext, err)
		}
		member.Offset, member.Size = file.offset, file.size
	}
	return x.samples, nil
}

func (x *index) follow(target string) (content, error) {
	for range maxLinkDepth {
		file, ok := x.files[idOf(target)]
		if !ok {
			return content{}, fmt.Errorf("is a link to %.200q, which is not a file in the tar: pack it with tar --dereference", target)
		}
		if file.target == "" {
			return file, nil
		}
		target = file.target
	}
	return content{}, fmt.Errorf("is a loop of links, or a chain of more than %d", maxLinkDepth)
}
