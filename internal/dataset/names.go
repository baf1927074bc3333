package dataset

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/tcir"
)

// tarName splits a tar's file name into its series and its last number.
var tarName = regexp.MustCompile(`(?i)^(.*?)(?:(\d+)\D*?)?\.(?:tar(?:\.gz|\.zstd?)?|tgz|tzst)$`)

var seriesPrefixes = map[string][]string{HCP: {"hcp-flat_", "hcpya-"}, NSD: {"nsd-flat_"}, UKBB: {"ukbb-flat_"}, Generic: {""}}

// publishedNames are the tars' paths, tried in turn where a root cannot be listed.
var publishedNames = map[string][]string{
	HCP:  {"tars/hcp-flat_%06d.tar", "hcp-flat_%04d.tar", "hcpya-all-flat-%05d.tar"},
	NSD:  {"tars/nsd-flat_%06d.tar", "nsd-flat_%04d.tar"},
	UKBB: {"ukbb-flat_%05d.tar"},
}

func belongsTo(dataset, file string) bool {
	name := path.Base(file)
	if dataset == TCIR {
		return slices.ContainsFunc(tcir.Names[:], func(part string) bool { return strings.HasPrefix(name, part+".") })
	}
	return tarName.MatchString(name) && !strings.HasPrefix(name, ".") &&
		slices.ContainsFunc(seriesPrefixes[dataset], func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) })
}

// foreign returns the other published dataset that a file is named after, or "".
func foreign(dataset, file string) string {
	for _, other := range []string{HCP, NSD, UKBB, TCIR} {
		if belongsTo(other, file) && !belongsTo(dataset, file) {
			return other
		}
	}
	return ""
}

func tarNumber(name string) int {
	if match := tarName.FindStringSubmatch(name); match != nil {
		if number, err := strconv.Atoi(match[2]); err == nil {
			return number
		}
	}
	return -1
}
