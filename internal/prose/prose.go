// Package prose words the parts that many messages share.
package prose

import (
	"fmt"
	"strings"
)

// List joins at most so many texts with commas, and counts the others: "a, b and 3 more".
func List(texts []string, most int) string {
	if len(texts) <= most {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
}
