package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite golden files and generated docs")

// scriptCommands are what scripts may use beside testscript's own commands.
// Other test files add theirs from an init function.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits": exits,
}

// TestMain puts the real command on PATH, for scripts and for Go tests alike.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fmriprep-go": main})
}

// TestScript runs testdata/script/NAME.txtar as TestScript/NAME. A script sees
// none of the caller's environment but PATH. $TESTDATA is the testdata folder,
// and the condition [slurm] holds where Slurm's commands are installed.
func TestScript(t *testing.T) {
	folder, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		Cmds:          scriptCommands,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", folder+"/testdata")
			env.Setenv("HF_ENDPOINT", "http://127.0.0.1:1")
			env.Setenv("SLURM_CONF", os.DevNull) // never the machine's own cluster
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "slurm" {
				return false, fmt.Errorf("no condition %q", name)
			}
			_, err := exec.LookPath("sbatch")
			return err == nil, nil
		},
	})
}

// exits runs a program and checks its exit status: exits 2 fmriprep-go clips --bad
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
