package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	firstPoll, longestPoll = time.Millisecond, time.Millisecond
	m.Run()
}

func TestQueued(t *testing.T) {
	records := fake(t, map[string]string{"squeue": `echo "$*${SQUEUE_STATES:-}" >"$FAKE/args"; printf 'CLUSTER: c\n10\n9\n10\n'`})
	t.Setenv("SQUEUE_STATES", "running")
	if ids, err := Queued(t.Context(), "a,b"); err != nil || !slices.Equal(ids, []string{"9", "10"}) {
		t.Errorf("got %q, %v", ids, err)
	}
	if args := read(records, "args"); !strings.HasSuffix(args, fmt.Sprintf("--user=%d --name=a%%2Cb\n", os.Getuid())) {
		t.Errorf("squeue ran with %q", args)
	}
}

func TestWait(t *testing.T) {
	for _, c := range []struct {
		answers string // by poll
		polls   int
		want    string
	}{
		{"1|3) echo 7;; 2|4) exit 1;;", 5, "<nil>"},
		{"20) echo 7;; 40) ;; *) exit 1;;", 40, "<nil>"},
		{"*) echo no controller >&2; exit 1;;", maxFailedPolls, "asking squeue: no controller"},
	} {
		fake(t, map[string]string{"squeue": `echo >>"$FAKE/calls"; case $(($(wc -l <"$FAKE/calls"))) in ` + c.answers + " esac"})
		polls := 0
		if err := Wait(t.Context(), "a", func() { polls++ }); fmt.Sprint(err) != c.want || polls != c.polls {
			t.Errorf("%s: got %v after %d polls", c.answers, err, polls)
		}
	}
}

func TestWaitIsInterrupted(t *testing.T) {
	fake(t, map[string]string{"squeue": "echo 7"})
	ctx, cancel := context.WithCancel(t.Context())
	if err := Wait(ctx, "a", cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGrantedCPUs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for env, want := range map[[2]string]int{{"", ""}: 8, {"4", "2"}: 4, {"", "2"}: 2, {"64", ""}: 8, {"0", "x"}: 8} {
		t.Setenv("SLURM_CPUS_PER_TASK", env[0])
		t.Setenv("SLURM_CPUS_ON_NODE", env[1])
		if got := GrantedCPUs(); got != want {
			t.Errorf("%q: got %d, want %d", env, got, want)
		}
	}
}
