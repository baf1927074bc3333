package table

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"fmriprep-go/internal/field"
)

const (
	maxJSONListBytes = 1 << 30
	fence            = "```"
	remark           = "(#|//|" + fence + ")" // starts a comment or a code fence
)

var (
	jsonList  = regexp.MustCompile(`^\s*\[\s*[{\]]`)
	jsonLines = regexp.MustCompile(`^\s*(` + remark + `[^\r\n]*[\r\n]\s*)*\{`)
	isRemark  = regexp.MustCompile(`^` + remark).MatchString
)

// jsonObjects is a table of one object a row. Its columns are all the names
// that occur, in order of first appearance.
type jsonObjects struct {
	walk   func(use func(field.Fields) error) error
	places map[string]int
}

func openJSONLines(file *io.SectionReader) ([]string, rowSource, error) {
	return openObjects(func(use func(field.Fields) error) error {
		text := newLines(decode(file))
		for line, ok := text.next(); ok; line, ok = text.next() {
			if line = strings.TrimSpace(line); line == "" || isRemark(line) {
				continue
			}
			object, err := field.ParseObject([]byte(line))
			if err != nil {
				return atLine(text.number, fmt.Errorf("a table in JSON is one object a line, or a list of objects: %w", err))
			}
			if err := use(object); err != nil {
				return atLine(text.number, err)
			}
		}
		return text.err
	})
}

func openJSONList(file *io.SectionReader) ([]string, rowSource, error) {
	if file.Size() > maxJSONListBytes {
		return nil, nil, fmt.Errorf("the JSON list is larger than %d GiB; save it as JSON Lines or Parquet", maxJSONListBytes>>30)
	}
	text, err := io.ReadAll(decode(file))
	if err != nil {
		return nil, nil, err
	}
	return openObjects(func(use func(field.Fields) error) error {
		var done int64
		err := field.EachObject(text, func(object field.Fields) error {
			if err := use(object); err != nil {
				return err
			}
			done++
			return nil
		})
		if err != nil {
			return atRow(done+1, err)
		}
		return nil
	})
}

func openObjects(walk func(func(field.Fields) error) error) ([]string, rowSource, error) {
	var columns []string
	objects := &jsonObjects{walk, map[string]int{}}
	err := walk(func(object field.Fields) error {
		for _, member := range object {
			if _, seen := objects.places[member.Name]; !seen {
				objects.places[member.Name] = len(columns)
				columns = append(columns, member.Name)
			}
		}
		if len(columns) > maxColumns {
			return errTooWide
		}
		return nil
	})
	return columns, objects, err
}

func (o *jsonObjects) each(columns []int, use func([]field.Value) error) error {
	all, row := make([]field.Value, len(o.places)), make([]field.Value, len(columns))
	return o.walk(func(object field.Fields) error {
		for _, column := range columns {
			all[column] = field.Value{}
		}
		for _, member := range object {
			if place, ok := o.places[member.Name]; ok {
				all[place] = member.Value
			}
		}
		for i, column := range columns {
			row[i] = all[column]
		}
		return use(row)
	})
}
