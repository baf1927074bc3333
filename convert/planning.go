package convert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
)

// product is the files that a plan calls for.
type product interface {
	// outputs returns the large files, which are the units of the write stage.
	outputs() []output
	// describe returns a manifest whose shards have estimated sizes.
	describe() *manifest.Manifest
	// smallFiles returns the other files by path. The paths do not depend on the shards' sizes.
	smallFiles(m *manifest.Manifest) (map[string][]byte, error)
}

// gather lists the runs, once every input has its catalog.
func (j *Job) gather() (err error) {
	if j.runs, j.skipped, err = j.root.Gather(j.catalogs); err != nil {
		return err
	}
	j.warnOfUnusedEvents()
	return cmp.Or(j.tolerate(j.skipped), j.checkSomeLeft(nil))
}

// warnOfUnusedEvents shows rows of --events whose run may be misspelled. With
// --shards or --input, rows of other runs are to be expected.
func (j *Job) warnOfUnusedEvents() {
	if j.scanner.EventTable == nil || len(j.options.Shards)+len(j.options.Inputs) > 0 {
		return
	}
	var keys []string
	for _, run := range j.runs {
		keys = append(keys, run.Key)
	}
	for _, fault := range j.skipped {
		keys = append(keys, fault.Key)
	}
	if unused := j.scanner.EventTable.Unused(keys); len(unused) > 0 {
		j.warn(fmt.Sprintf("--events: the dataset lacks %d of the table's runs, such as %s", len(unused), unused[0]))
	}
}

func (j *Job) checkSomeLeft(bad map[string]bool) error {
	if len(j.runs) > len(bad) {
		return nil
	}
	return fmt.Errorf("no runs are left: all %d have bad content, such as %w", len(j.skipped), j.skipped[0])
}

// plan decides the product.
func (j *Job) plan() error {
	if err := j.gather(); err != nil {
		return err
	}
	return j.planWithout(nil)
}

func (j *Job) planWithout(bad map[string]bool) (err error) {
	if j.options.Command == manifest.Convert {
		j.product, err = newRecords(j)
	} else if err = j.checkSomeLeft(bad); err == nil {
		j.product, err = newClipShards(j, bad)
	}
	return err
}

func (j *Job) loadPlan(store *job.Store) error {
	if j.product != nil {
		return nil
	}
	if err := j.loadCatalogs(store); err != nil {
		return err
	}
	return job.Hopeless(j.plan())
}

// loadFinalPlan plans again without the bad runs that prepare found, if any.
func (j *Job) loadFinalPlan(ctx context.Context, store *job.Store) error {
	if j.prepared {
		return nil
	}
	if err := j.loadPlan(store); err != nil {
		return err
	}
	faults, err := j.feed.load(store)
	if err != nil {
		return err
	}
	if err := j.tolerate(faults); err != nil {
		return err
	}
	if len(faults) > 0 {
		bad := map[string]bool{}
		for _, fault := range faults {
			bad[fault.Key] = true
		}
		j.skipped = append(j.skipped, faults...)
		if err := j.planWithout(bad); err != nil {
			return job.Hopeless(err)
		}
	}
	j.prepared = true
	return j.reserve(ctx, store)
}

// reserve commits the output to the plan's files.
func (j *Job) reserve(ctx context.Context, store *job.Store) error {
	spec, err := j.Spec(ctx)
	if err != nil {
		return err
	}
	files, err := j.estimateFiles(j.describe(store.Spec(), nil))
	if err != nil {
		return err
	}
	scans := j.inputs(job.Share{}, func(input int) bool { return store.IsTask() || j.root.Inputs[input].IsStream() })
	units, workBytes := j.feed.work(store)
	return store.Reserve(job.Plan{Inputs: spec.Inputs, Files: files, WorkBytes: workBytes, Units: map[string]int{scanStage: len(scans), prepareStage: units}})
}

func (j *Job) estimateFiles(m *manifest.Manifest) ([]job.File, error) {
	var files []job.File
	for _, output := range j.product.outputs() {
		files = append(files, job.File{Path: output.path, Bytes: output.bytes})
	}
	small, err := j.product.smallFiles(m)
	for _, path := range slices.Sorted(maps.Keys(small)) {
		files = append(files, job.File{Path: path, Bytes: int64(len(small[path]))})
	}
	return files, err
}

// describe returns the manifest, with the true size and checksum of each finished shard.
func (j *Job) describe(spec job.Spec, finished []job.File) *manifest.Manifest {
	m := j.product.describe()
	m.Spec, m.Dataset, m.Skipped, m.Gaps = spec, j.options.Dataset, j.skipped, dataset.FormatRanges(j.root.Gaps)
	j.feed.describe(m)
	byPath := make(map[string]job.File, len(finished))
	for _, file := range finished {
		byPath[file.Path] = file
	}
	for _, split := range m.Splits {
		for i, shard := range split.Shards {
			if file, done := byPath[shard.Path]; done {
				split.Shards[i].File = file
			}
		}
	}
	return m
}

// Estimate is what a dry run reports.
type Estimate struct {
	*manifest.Manifest
	OutputBytes int64 `json:"output_bytes"`
	WorkBytes   int64 `json:"work_bytes"`
}

// DryRun plans, and leaves no file. It reads signal only to get through streams.
func (j *Job) DryRun(ctx context.Context, runner job.Runner) (estimate Estimate, err error) {
	scratch := runner.WorkDir
	if _, err := os.Stat(scratch); err != nil {
		scratch = "" // a dry run makes no folder
	}
	if err := j.scanInMemory(ctx, job.Share{}.Units(len(j.catalogs)), scratch); err != nil {
		return estimate, err
	}
	if err := j.plan(); err != nil {
		return estimate, err
	}
	spec, err := runner.Describe(ctx, j)
	if err != nil {
		return estimate, err
	}
	estimate.Manifest = j.describe(spec, nil)
	_, estimate.WorkBytes = j.feed.work(nil)
	estimate.Files, err = j.estimateFiles(estimate.Manifest)
	for _, file := range estimate.Files {
		estimate.OutputBytes += file.Bytes
	}
	return estimate, err
}
