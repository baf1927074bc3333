package convert

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// scanned is the receipt of an input's scan.
type scanned struct {
	Catalog dataset.Catalog
	// Faults are the catalog's, and those found in a stream's values.
	Faults []dataset.Fault
}

// workName names the staged file of an input.
func workName(input int) string { return "input-" + strconv.Itoa(input) }

// inputs returns the positions of those inputs of a share that are wanted.
func (j *Job) inputs(share job.Share, wanted func(input int) bool) []int {
	return slices.DeleteFunc(share.Units(len(j.root.Inputs)), func(input int) bool { return !wanted(input) })
}

// eachInput calls do for these inputs in parallel, as one phase of progress.
func (j *Job) eachInput(ctx context.Context, phase string, inputs []int, do func(ctx context.Context, input int) error) error {
	if len(inputs) == 0 {
		return nil
	}
	var total int64
	for _, input := range inputs {
		total += j.root.Inputs[input].Size()
	}
	j.env.Progress.Begin(phase, total)
	return j.env.Each(ctx, inputs, func(ctx context.Context, _, input int) error {
		err := do(ctx, input)
		if in := j.root.Inputs[input]; !in.IsStream() { // a stream reports its bytes as they arrive
			j.env.Progress.Advance(in.Size())
		}
		return err
	})
}

// scanInMemory keeps no receipts. Streams pass through nameless files in the folder scratch.
func (j *Job) scanInMemory(ctx context.Context, inputs []int, scratch string) error {
	return j.eachInput(ctx, scanStage, inputs, func(ctx context.Context, input int) error {
		contents, err := j.root.Inputs[input].OpenOrSpool(ctx, scratch, j.env.Progress)
		if err != nil {
			return err
		}
		defer contents.Close()
		catalog, err := j.scanner.Scan(input, contents)
		if err != nil {
			return err
		}
		j.catalogs[input] = &catalog
		return j.tolerate(catalog.Faults)
	})
}

// tolerate returns an error for runs with bad content, unless they are to be skipped.
func (j *Job) tolerate(faults []dataset.Fault) error {
	if len(faults) == 0 || j.options.OnError == Skip {
		return nil
	}
	return j.refuse(faults[0])
}

func (j *Job) refuse(fault dataset.Fault) error {
	if j.options.OnError == Skip || j.options.Dataset == dataset.TCIR {
		return job.Hopeless(fault)
	}
	return job.Hopeless(fmt.Errorf("%w\n--on-error skip leaves such runs out", fault))
}

// scan gives a receipt to each input of the share that Survey has not scanned.
func (j *Job) scan(ctx context.Context, store *job.Store) error {
	var known []dataset.Fault
	missing := j.inputs(store.Share, func(input int) bool {
		var receipt scanned
		done := j.catalogs[input] != nil || store.Receipt(scanStage, input, &receipt) && (!j.root.Inputs[input].IsStream() || j.feed.kept(store, input))
		known = append(known, receipt.Faults...)
		return !done
	})
	if err := j.tolerate(known); err != nil { // now, while --on-error may still change
		return err
	}
	return j.eachInput(ctx, scanStage, missing, func(ctx context.Context, input int) error {
		receipt, err := j.scanOne(ctx, store, input)
		if err != nil {
			return giveUpUnlessPassing(ctx, err)
		}
		receipt.Faults = slices.Concat(receipt.Catalog.Faults, receipt.Faults)
		if err := store.Record(scanStage, input, receipt); err != nil {
			return err
		}
		if location := j.root.Inputs[input].Parts[0].Location; !fetch.IsLocal(location) && len(j.root.Inputs) > 1 {
			if err := store.NoteDownload(); err != nil {
				return err
			}
		}
		return j.tolerate(receipt.Faults)
	})
}

// giveUpUnlessPassing lets the user correct a bad tar, URL or pipe without --overwrite.
func giveUpUnlessPassing(ctx context.Context, err error) error {
	if ctx.Err() != nil || dataset.IsIOError(err) {
		return err
	}
	return job.Hopeless(err)
}

// scanOne takes a stream through the prepare stage as well, since it is read only once.
func (j *Job) scanOne(ctx context.Context, store *job.Store, input int) (receipt scanned, err error) {
	in := j.root.Inputs[input]
	if !in.IsStream() {
		contents, err := in.Open()
		if err != nil {
			return receipt, err
		}
		defer contents.Close()
		receipt.Catalog, err = j.scanner.Scan(input, contents)
		return receipt, err
	}
	if err := store.CheckSpace(0, in.Size()); err != nil {
		return receipt, err
	}
	file, err := store.CreateWork(workName(input))
	if err != nil {
		return receipt, err
	}
	defer file.Cleanup()
	contents, err := in.Spool(ctx, file.File, j.env.Progress)
	if err != nil {
		return receipt, err
	}
	if receipt.Catalog, err = j.scanner.Scan(input, contents); err != nil {
		return receipt, err
	}
	receipt.Faults, err = j.feed.keep(ctx, store, spool{input, file, contents, &receipt.Catalog})
	return receipt, err
}

// loadCatalogs reads the receipts of the inputs that this process has not scanned in memory.
func (j *Job) loadCatalogs(store *job.Store) error {
	var missing []string
	for input, catalog := range j.catalogs {
		var receipt scanned
		switch {
		case catalog != nil:
		case store.Receipt(scanStage, input, &receipt):
			receipt.Catalog.Share(&j.scanner.EventReader)
			j.catalogs[input] = &receipt.Catalog
		default:
			missing = append(missing, j.root.Inputs[input].Name)
		}
	}
	if len(missing) > 0 {
		return job.Unfinished(scanStage, missing)
	}
	return nil
}
