package slurm

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// preamble defines submit, which passes its arguments and input to sbatch and prints the job's id.
const preamble = `#!/bin/sh
# Submits each step to start when the one before has ended, and prints the job ids.
set -eu

# What a surrounding job or the user's profile has set must not reshape these jobs.
unset SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_COUNT SLURM_ARRAY_TASK_MIN \
  SLURM_ARRAY_TASK_MAX SLURM_ARRAY_TASK_STEP SLURM_CPUS_PER_TASK \
  SBATCH_ARRAY_INX SBATCH_ERROR SBATCH_WAIT

# An unfinished chain is cancelled, last job first.
submitted=
trap '[ -z "$submitted" ] || scancel $submitted || echo "could not cancel jobs $submitted" >&2' EXIT
trap 'exit 1' HUP INT TERM

submit() {
  answer=$(sbatch --parsable --open-mode=append "$@")
  job=$(printf '%s\n' "$answer" | sed -n 's/^\([0-9][0-9]*\)\(;.*\)\{0,1\}$/\1/p' | tail -n 1)
  [ -n "$job" ] || { printf 'sbatch gave no job id: %s\n' "$answer" >&2; exit 1; }
  submitted="$job $submitted"
  echo "$job"
}
`

// Script returns a POSIX sh script that submits the chain. If [Chain.Check]
// fails, the script only reports that.
func (c Chain) Script() string {
	if err := c.Check(); err != nil {
		return fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' %s >&2\nexit 2\n", Quote(err.Error()))
	}
	c = c.absolute()
	var script strings.Builder
	fmt.Fprintf(&script, "%s\n%s\n", preamble, Quote("mkdir", "-p", c.LogDir))
	options, _ := parseOptions(c.Options) // checked above
	after := ""
	for _, step := range c.Steps {
		args := slices.Concat(c.stepOptions(step), options)
		fmt.Fprintf(&script, "\nsubmit %s%s <<'END'\n%sEND\n", after, Quote(args...), step.batchScript())
		after, options = `--dependency="afterany:$job" `, slices.DeleteFunc(options, dependency.setBy)
	}
	return script.String() + "\nsubmitted=\n"
}

func (c Chain) stepOptions(step Step) []string {
	options := []string{"--job-name=" + jobName(c.Name), "--chdir=" + c.Dir, "--output=" + c.logPattern(step)}
	if step.Tasks > 1 {
		options = append(options, fmt.Sprintf("--array=0-%d", step.Tasks-1))
	}
	return options
}

// jobName escapes commas and quotes, which squeue would read as a list of names.
func jobName(name string) string { return url.PathEscape(name) }

// logPattern returns the step's log as Slurm's filename pattern. A backslash
// turns all placeholders off, so in such a folder a step's tasks share one log.
func (c Chain) logPattern(step Step) string {
	stem := c.logStem(step)
	if strings.Contains(stem, `\`) {
		return strings.ReplaceAll(stem, `\`, `\\`) + ".log"
	}
	stem = strings.ReplaceAll(stem, "%", "%%")
	if step.Tasks > 1 {
		return stem + "-%A_%a.log"
	}
	return stem + "-%j.log"
}

// batchScript uses exec, so that Slurm's signals reach the command.
func (s Step) batchScript() string {
	words := make([]string, len(s.Command))
	for i, word := range s.Command {
		switch {
		case word != TaskIndex:
			words[i] = quoteWord(word)
		case s.Tasks > 1:
			words[i] = `"$SLURM_ARRAY_TASK_ID"`
		default:
			words[i] = "0"
		}
	}
	return "#!/bin/sh\nexec " + strings.Join(words, " ") + "\n"
}
