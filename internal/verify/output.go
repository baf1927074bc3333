package verify

import (
	"context"
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
)

// Output checks the output of any command in the folder out.
func Output(ctx context.Context, env job.Env, out string) (*Report, error) {
	report := new(Report)
	common, text, err := job.ReadManifest(out)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = report.addUnfinished(out)
	case dataset.IsIOError(err):
	case err != nil:
		report.add(problemOf(job.ManifestName, err))
		err = nil
	default:
		err = report.addFinished(ctx, env, out, common, text)
	}
	if err != nil {
		return nil, err
	}
	report.settle()
	return report, nil
}

func (r *Report) addUnfinished(out string) error {
	status, err := job.ReadStatus(out)
	if err != nil {
		return err
	}
	r.Command, r.Unfinished = status.Command, true
	r.add(problemf(job.ManifestName, "there is none yet: the output is unfinished, with %d of its files written; continue it with: %s",
		status.Files-len(status.Missing), status.Continue))
	return nil
}

func (r *Report) addFinished(ctx context.Context, env job.Env, out string, common job.Manifest, text []byte) error {
	r.Command, r.Files = common.Command, len(common.Files)
	for _, file := range common.Files {
		r.Bytes += file.Bytes
	}
	described := r.checkManifest(common, text)
	var faults []error
	var indexes []*index
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		faults, err = job.CheckFiles(groupCtx, env, out, common.Files)
		return err
	})
	if described != nil && described.Command == manifest.Clips {
		group.Go(func() (err error) {
			indexes, err = readIndexes(groupCtx, env, out, described)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	damaged := map[string]bool{}
	for i, fault := range faults {
		if fault != nil {
			damaged[common.Files[i].Path] = true
			r.add(problemOf(common.Files[i].Path, fault))
		}
	}
	if indexes != nil {
		r.checkSplits(out, described, indexes, damaged)
	}
	return r.findStrays(ctx, out, common)
}

// checkManifest returns the manifest of clips or convert, if it is one and can be used.
func (r *Report) checkManifest(common job.Manifest, text []byte) *manifest.Manifest {
	if common.Command != manifest.Clips && common.Command != manifest.Convert {
		return nil
	}
	m, err := manifest.Parse(text)
	if err != nil {
		r.add(problemf(job.ManifestName, "%v", err))
		return nil
	}
	unclaimed := map[string]job.File{}
	for _, file := range m.Files {
		unclaimed[file.Path] = file
	}
	for _, name := range m.SplitNames() {
		r.Clips += m.Splits[name].Clips
		r.checkCounts(name, m.Splits[name], unclaimed)
	}
	for _, file := range m.Files {
		if _, left := unclaimed[file.Path]; left && shardPattern(file.Path) != "" {
			r.add(problemf(job.ManifestName, "its files have the shard %s, which is in no split", file.Path))
		}
	}
	return m
}

// checkCounts compares a split's totals with its shards, and takes those out of files.
func (r *Report) checkCounts(name string, split *manifest.Split, files map[string]job.File) {
	clips := 0
	for _, shard := range split.Shards {
		clips += shard.Clips
		if files[shard.Path] != shard.File {
			r.add(problemf(job.ManifestName, "its splits and its files disagree about %s", shard.Path))
		}
		delete(files, shard.Path)
	}
	compare := func(what string, total int) {
		if total != split.Clips {
			r.add(problemf(job.ManifestName, "the split %s has %d clips, but its %s add up to %d", name, split.Clips, what, total))
		}
	}
	compare("shards", clips)
	if len(split.Classes) > 0 {
		compare("classes", sum(split.Classes))
	}
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}
