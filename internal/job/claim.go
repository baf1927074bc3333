package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// StateFolder lies inside an output, and holds all that an unfinished job remembers.
const StateFolder = ".fmriprep-go"

const claimName = "job.json"

// claimFile says which job an unfinished output belongs to.
type claimFile struct {
	Spec
	// ID names the folder, in StateFolder, of this job's plan, receipts and
	// temporary files. Removing it stops a job that is still running.
	ID       string `json:"id"`
	Continue string `json:"continue"`
	// Stages are in the order in which they run.
	Stages []string `json:"stages"`
}

var errRaced = errors.New("another run changed the output meanwhile")

// claim returns the store of the job, or its manifest if it is already complete.
func (r Runner) claim(ctx context.Context, spec Spec) (*Store, []byte, error) {
	for attempt := 0; ; attempt++ {
		store, manifest, err := r.tryClaim(ctx, spec)
		raced := errors.Is(err, errRaced) || errors.Is(err, fs.ErrNotExist)
		if !raced || attempt == 20 {
			return store, manifest, err
		}
		time.Sleep(time.Duration(attempt) * 5 * time.Millisecond)
	}
}

func (r Runner) tryClaim(ctx context.Context, spec Spec) (*Store, []byte, error) {
	done, text, err := ReadManifest(r.Out)
	switch {
	case err == nil:
		if keep, err := r.acceptFinished(ctx, spec, done); err != nil {
			return nil, nil, err
		} else if keep {
			return nil, text, removeState(r.Out)
		}
		if err := condemn(r.Out, filepath.Join(r.Out, ManifestName)); err != nil {
			return nil, nil, err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("%w; move it away or choose another --out", err)
	}
	if err := discardCondemned(r.Out); err != nil {
		return nil, nil, err
	}
	claim, err := r.takeClaim(spec)
	if err != nil {
		return nil, nil, err
	}
	// The previous owner may have finished between the two looks.
	if _, err := os.Stat(filepath.Join(r.Out, ManifestName)); err == nil {
		return nil, nil, cmp.Or(removeState(r.Out), errRaced)
	}
	store, err := r.openStore(spec, claim.ID)
	return store, nil, err
}

// acceptFinished reports whether a finished output can stand as this job's.
// If not, and there is no error, it is to be replaced.
func (r Runner) acceptFinished(ctx context.Context, spec Spec, done Manifest) (bool, error) {
	differences := spec.differences(done.Spec, nil)
	if r.Overwrite {
		if len(differences) > 0 || spec.Unverifiable {
			return false, nil
		}
		faults, err := CheckFiles(ctx, r.Env, r.Out, done.Files)
		return errors.Join(faults...) == nil, err
	}
	if spec.OneShot {
		differences = append(differences, "standard input cannot be compared with what was read before")
	}
	if len(differences) > 0 {
		return false, conflict(r.Out, differences)
	}
	for _, file := range done.Files {
		if err := file.CheckSize(r.Out); err != nil {
			return false, fmt.Errorf("%s was complete, but %w; pass --overwrite to make it again", r.Out, err)
		}
	}
	if spec.Unverifiable {
		r.Progress.Warn("a pipe is known only by its command: if its data has changed, pass --overwrite")
	}
	return true, nil
}

// takeClaim returns this job's claim, linking a new one if the output has none.
func (r Runner) takeClaim(spec Spec) (claimFile, error) {
	claim, err := readClaim(r.Out)
	if errors.Is(err, fs.ErrNotExist) {
		claim = claimFile{Spec: spec, ID: rand.Text(), Continue: r.Continue, Stages: r.stages}
		if err := os.MkdirAll(claim.folder(r.Out), 0o777); err != nil {
			return claim, err
		}
		return claim, linkJSON(claim.folder(r.Out), filepath.Join(r.Out, StateFolder, claimName), claim)
	}
	if err != nil {
		return claim, err
	}
	if _, err := os.Stat(claim.folder(r.Out)); errors.Is(err, fs.ErrNotExist) {
		return claim, cmp.Or(removeState(r.Out), errRaced) // nothing is left of that job
	}
	switch differences := claim.differences(r.Out, spec); {
	case r.Overwrite && (len(differences) > 0 || spec.Unverifiable):
		return claim, cmp.Or(discardUnfinished(r.Out, claim.ID), errRaced)
	case len(differences) > 0:
		return claim, conflict(r.Out, differences)
	case len(spec.differences(claim.Spec, nil)) > 0: // a late option has changed, and with it the command that continues
		claim.Spec, claim.Continue = spec, r.Continue
		return claim, claim.replace(r.Out)
	}
	return claim, nil
}

// differences lists why the job with this spec cannot continue the claimed one.
func (c claimFile) differences(out string, spec Spec) []string {
	differences := spec.differences(c.Spec, spec.Late)
	if plan, err := readPlan(c.folder(out)); err == nil {
		differences = spec.differences(plan.Spec, nil)
	}
	if c.Version != spec.Version {
		differences = append(differences, fmt.Sprintf("version %s began it, and this is %s", c.Version, spec.Version))
	}
	if spec.OneShot {
		differences = append(differences, "a job that reads standard input cannot resume")
	}
	return differences
}

func (c claimFile) replace(out string) error {
	data, err := Marshal(c)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(out, StateFolder, claimName), data, 0o666, renameio.WithTempDir(c.folder(out)))
}

func (c claimFile) folder(out string) string { return filepath.Join(out, StateFolder, c.ID) }

func readClaim(out string) (claimFile, error) {
	var claim claimFile
	path := filepath.Join(out, StateFolder, claimName)
	if err := readJSON(path, &claim); err != nil {
		return claim, err
	}
	if !filepath.IsLocal(claim.ID) || filepath.Base(claim.ID) != claim.ID {
		return claim, fmt.Errorf("%s is damaged: it names no folder", path)
	}
	return claim, nil
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// linkJSON makes path appear, whole, unless it exists: then it returns errRaced.
// A hard link is the one exclusive, atomic creation that shared file systems agree on.
func linkJSON(tempFolder, path string, v any) error {
	data, err := Marshal(v)
	if err != nil {
		return err
	}
	temp, err := newPending(tempFolder, path)
	if err != nil {
		return err
	}
	defer temp.Cleanup()
	if _, err := temp.Write(data); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), path); err == nil {
		return nil
	}
	if _, err := os.Lstat(path); err == nil {
		return errRaced
	}
	return temp.CloseAtomicallyReplace() // exFAT drives and some network mounts have no links
}
