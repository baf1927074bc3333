package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/table"
)

// List names the values that belong to a split.
type List struct {
	Split string
	// Source says where the values came from, for errors.
	Source string
	Values []string
	// Implied are the values of typed ranges. Nobody named them, so they need not occur.
	Implied []string
	// Rest takes all values that no other list has.
	Rest bool
	// Typed says that the values are words from the command line, and so may
	// be a misspelled file name.
	Typed bool
}

var splitName = regexp.MustCompile(`^\w{1,100}$`)

// CheckSplitName returns an error unless a split may have this name.
func CheckSplitName(name string) error {
	if !splitName.MatchString(name) {
		return fmt.Errorf("%q cannot name a split: use letters, digits and _", name)
	}
	return nil
}

// CutSplit takes apart the value of --split.
func CutSplit(spec string) (name, values string, err error) {
	name, values, _ = strings.Cut(spec, "=")
	if strings.Trim(values, separators+" ") == "" {
		return "", "", fmt.Errorf("--split %s: write NAME=FILE, NAME=1,2, NAME=0-9 or NAME=rest", fetch.Display(spec))
	}
	return name, values, CheckSplitName(name)
}

// NamesFile tells a file from the values or the word that may stand in its place.
func NamesFile(text string) bool {
	if text == restWord {
		return false
	}
	if info, err := os.Stat(text); err == nil && !info.IsDir() {
		return true
	}
	return !fetch.IsLocal(text) || strings.Contains(text, "/") ||
		slices.Contains([]string{".txt", ".npy", ".csv", ".tsv", ".json"}, strings.ToLower(path.Ext(text)))
}

const (
	restWord   = "rest"
	separators = ",;"
)

// Lists reads the lists that values of --split name.
func (r *Root) Lists(ctx context.Context, specs []string) ([]List, error) {
	var lists []List
	for _, spec := range specs {
		name, text, err := CutSplit(spec)
		if err != nil {
			return nil, err
		}
		list, err := r.readSplit(ctx, name, text)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	return lists, nil
}

func (r *Root) readSplit(ctx context.Context, name, text string) (List, error) {
	if !NamesFile(text) {
		return typedList(name, text)
	}
	file, err := r.Read(ctx, "--split "+name, text)
	if err != nil {
		return List{}, err
	}
	return readList(name, file)
}

// OwnLists reads the root's subjects_NAME.txt files.
func (r *Root) OwnLists(ctx context.Context) ([]List, error) {
	names, locations, err := r.SubjectLists(ctx)
	if err != nil {
		return nil, err
	}
	lists := make([]List, len(names))
	for i, name := range names {
		if err := CheckSplitName(name); err != nil {
			return nil, fmt.Errorf("%s: %w; rename the file, or name the lists with --split", fetch.Display(locations[i]), err)
		}
		file, err := r.readAs(ctx, SubjectList(name), locations[i])
		if err == nil {
			lists[i], err = readList(name, file)
		}
		if err != nil {
			return nil, err
		}
	}
	return lists, nil
}

// typedList reads the values, ranges or word that stand in place of a file.
func typedList(split, text string) (List, error) {
	list := List{Split: split, Source: "--split " + split + "=" + text, Rest: text == restWord}
	if list.Rest {
		return list, nil
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		item = strings.TrimSpace(item)
		numbers, err := ParseRanges(item)
		switch {
		case item == "":
		case errors.Is(err, errTooManyNumbers) || len(list.Implied)+len(numbers) > maxRange:
			return list, fmt.Errorf("%s is %w: list the values in a file, or give this split the rest", list.Source, errTooManyNumbers)
		case err != nil || !strings.Contains(item, "-"):
			list.Values, list.Typed = append(list.Values, item), list.Typed || err != nil
		default:
			list.Implied = append(list.Implied, item) // HCP's ages are such as 22-25
			for _, number := range numbers {
				list.Implied = append(list.Implied, strconv.Itoa(number))
			}
		}
	}
	return list, nil
}

func readList(split string, file File) (list List, err error) {
	list = List{Split: split, Source: file.Name}
	if bytes.HasPrefix(file.Data, []byte(npy.Magic)) {
		list.Values, err = file.Parse(parseIDs)
	} else {
		list.Values, err = table.ReadList(file.Name, file.Data)
	}
	return list, err
}

// parseIDs reads an array of ids, or a mask over them.
func parseIDs(data []byte) ([]string, error) {
	array, err := npy.Parse(data)
	if err != nil {
		return nil, err
	}
	ids, err := array.Int64s()
	if err != nil {
		return nil, err
	}
	if len(ids) > 1 && slices.Max(array.Shape) != len(ids) {
		return nil, errors.New("a list of ids must have one axis")
	}
	// Three or more zeros and ones would repeat an id, so they are a mask that was saved as numbers.
	isMask := array.DType == npy.Bool || len(ids) > 2 && slices.Min(ids) >= 0 && slices.Max(ids) <= 1
	var values []string
	for i, id := range ids {
		if !isMask {
			values = append(values, strconv.FormatInt(id, 10))
		} else if id != 0 {
			values = append(values, strconv.Itoa(i))
		}
	}
	return values, nil
}
