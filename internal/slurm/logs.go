package slurm

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// Log is where one task of a submitted chain writes. A task that never started has no such file.
type Log struct {
	Step string
	Task int
	Path string
}

// Logs lists the log of every task, in order, given the ids from [Chain.Submit].
func (c Chain) Logs(ids []string) []Log {
	var logs []Log
	for i, step := range c.Steps {
		stem := c.logStem(step)
		for task := range step.Tasks {
			path := fmt.Sprintf("%s-%s_%d.log", stem, ids[i], task)
			if strings.Contains(stem, `\`) { // see logPattern
				path = stem + ".log"
			} else if step.Tasks == 1 {
				path = stem + "-" + ids[i] + ".log"
			}
			logs = append(logs, Log{step.Name, task, path})
		}
	}
	return logs
}

func (c Chain) logStem(step Step) string {
	return filepath.Join(c.absolute().LogDir, url.PathEscape(step.Name))
}

// absolute returns the chain with absolute folders.
func (c Chain) absolute() Chain {
	if dir, err := filepath.Abs(c.Dir); err == nil { // else sbatch reports the lost folder
		c.Dir = dir
	}
	if !filepath.IsAbs(c.LogDir) {
		c.LogDir = filepath.Join(c.Dir, c.LogDir)
	}
	return c
}
