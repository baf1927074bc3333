package wds

import (
	"archive/tar"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	maxFiles     = 10_000_000
	maxNameBytes = 4096
	maxLinkDepth = 40
	// fewMembers is how many of a sample's members are searched in turn, not through a map.
	fewMembers = 16
)

// index groups the files of a tar into samples and resolves links.
type index struct {
	samples []Sample
	// byKey is nil while the keys ascend, as they do in most tars.
	byKey map[string]int
	// files holds links, files of no sample, which a link may name, and members past the first few.
	files map[fileID]content
	room  []Member // from which new samples take theirs
	links []link
	count int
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
	return index{files: map[fileID]content{}}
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
	if !inSample {
		x.files[fileID{key: key}] = file
		return nil
	}
	i := x.sampleFor(key)
	sample := &x.samples[i]
	if _, found := x.findIn(sample, ext); found {
		return errors.New("appears twice: its key is a duplicate")
	}
	if file.target != "" || len(sample.Members) >= fewMembers {
		x.files[fileID{key, strings.ToLower(ext)}] = file
	}
	if file.target != "" {
		x.links = append(x.links, link{sample: i, member: len(sample.Members), target: file.target})
	}
	sample.Members = append(sample.Members, Member{Ext: ext, Offset: file.offset, Size: file.size})
	return nil
}

// findIn returns the sample's file with this extension.
func (x *index) findIn(sample *Sample, ext string) (content, bool) {
	if len(x.files) > 0 {
		if file, found := x.files[fileID{sample.Key, strings.ToLower(ext)}]; found {
			return file, true
		}
	}
	member, found := Sample{Members: sample.Members[:min(len(sample.Members), fewMembers)]}.Member(ext)
	return content{offset: member.Offset, size: member.Size}, found
}

// find returns the file with this clean path.
func (x *index) find(name string) (content, bool) {
	key, ext, inSample := splitName(name)
	if !inSample {
		file, found := x.files[fileID{key: key}]
		return file, found
	}
	if i, found := x.place(key); found {
		return x.findIn(&x.samples[i], ext)
	}
	return content{}, false
}

// contentOf reports false for entries that are no files, such as folders.
func (x *index) contentOf(header *tar.Header, offset int64) (content, bool) {
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeCont:
		return content{offset: offset, size: header.Size}, !strings.HasSuffix(header.Name, "/")
	case tar.TypeLink:
		// A hard link means the latest file of that name, which a later one may replace.
		target := path.Clean(header.Linkname)
		if file, ok := x.find(target); ok {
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
	if i, found := x.place(key); found {
		return i
	}
	i, expected := len(x.samples), 1
	if i > 0 {
		expected = min(len(x.samples[i-1].Members), fewMembers)
	}
	if len(x.room) < expected {
		x.room = make([]Member, expected*min(i+1, 256))
	}
	if x.byKey != nil {
		x.byKey[key] = i
	}
	if i == cap(x.samples) {
		x.samples = slices.Grow(x.samples, 2*i) // append grows large slices in small steps
	}
	x.samples, x.room = append(x.samples, Sample{Key: key, Members: x.room[:0:expected]}), x.room[expected:]
	return i
}

// place returns the index of the sample with this key.
func (x *index) place(key string) (int, bool) {
	last := len(x.samples) - 1
	switch {
	case last < 0 || x.byKey == nil && key > x.samples[last].Key:
		return 0, false
	case key == x.samples[last].Key:
		return last, true
	case x.byKey == nil:
		x.byKey = make(map[string]int, len(x.samples))
		for i, sample := range x.samples {
			x.byKey[sample.Key] = i
		}
	}
	i, found := x.byKey[key]
	return i, found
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
		file, ok := x.find(target)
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
