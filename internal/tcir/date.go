package tcir

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	timeLayout     = "2006010215"
	secondsPerHour = 3600

	// The years in which a storm is plausible. Best tracks begin in the 1840s.
	firstYear, lastYear = 1840, 2099
)

// timeLayouts holds the spellings that start with the year, as separators leaves them.
var timeLayouts = []string{
	timeLayout, "200601021504", "20060102150405", "20060102 15", "20060102 1504", "20060102 150405",
	"2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2 15", "2006-1-2",
	"2006-1-2 15:04:05Z07:00", "2006-1-2 15:04Z07:00", "2006-1-2 15:04:05Z0700",
}

var separators = strings.NewReplacer(" UTC", "", "/", "-", "T", " ")

// parseTime reads a time on the hour, which is in UTC unless it says otherwise.
func parseTime(text string) (time.Time, error) {
	plain := separators.Replace(text)
	for _, layout := range timeLayouts {
		// Go takes an hour of one digit, so digits alone must fill their layout.
		if !strings.Contains(layout, "-") && len(plain) != len(layout) {
			continue
		}
		t, err := time.Parse(layout, plain)
		if err != nil || t.Year() < firstYear || t.Year() > lastYear {
			continue
		}
		if !t.Truncate(time.Hour).Equal(t) {
			return time.Time{}, fmt.Errorf("time is %.40q, which is not on the hour", text)
		}
		return t.UTC(), nil
	}
	return time.Time{}, fmt.Errorf("time is %.40q, which is not like 2017041606 or 2017-04-16 06:00", text)
}

var (
	publishedID = regexp.MustCompile(`^\d{6}[A-Z]$`)
	// idWithYear takes a leading year, unless it may be two digits of a year
	// and a storm's number (2001L), or else the year that ends an ATCF ID.
	idWithYear = regexp.MustCompile(`^(?:(\d{4}).{2,60}|[A-Z]{2}\d{2}(\d{4}))$`)
)

// yearOf returns the year in a storm's ID. An ID that is not spelled as
// published must agree with the storm's time, since its digits may mean something else.
func yearOf(id string, seen time.Time) (int, error) {
	year := 0
	if match := idWithYear.FindStringSubmatch(id); match != nil {
		year, _ = strconv.Atoi(match[1] + match[2]) // four digits
	}
	if year < firstYear || year > lastYear {
		return 0, fmt.Errorf("the ID %.40q has no year: spell it like 201701L or AL012017", id)
	}
	if apart := year - seen.Year(); !publishedID.MatchString(id) && (apart < -1 || apart > 1) {
		return 0, fmt.Errorf("the ID %.40q has no year that suits its time, %s: spell it like 201701L or AL012017", id, seen.Format(timeLayout))
	}
	return year, nil
}
