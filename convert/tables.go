package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/transform"
	"fmriprep-go/mask"
)

// readSelector reads the files that decide labels and splits.
func readSelector(ctx context.Context, root *dataset.Root, o Options) (*plan.Selector, error) {
	var tables plan.Tables
	var err error
	if len(o.Splits) > 0 {
		tables.Lists, err = root.Lists(ctx, o.Splits)
	} else if len(o.SplitRatio) == 0 && o.Dataset != dataset.TCIR {
		tables.Lists, err = root.OwnLists(ctx)
	}
	if err != nil {
		return nil, err
	}
	if o.Groups != "" && len(tables.Lists)+len(o.SplitRatio) == 0 {
		return nil, errors.New("--groups has no splits to keep families in: pass --split-ratio or --split")
	}
	if tables.Groups, err = readGroups(ctx, root, o.Groups); err != nil {
		return nil, err
	}
	if tables.Labels, err = readLabels(ctx, root, o); err != nil {
		return nil, err
	}
	if tables.ClassMap, tables.ByImage, err = readClassMap(ctx, root, o); err != nil {
		return nil, err
	}
	return plan.NewSelector(o.Options, o.TR, tables)
}

func readGroups(ctx context.Context, root *dataset.Root, location string) (*plan.Groups, error) {
	if location == "" || location == EachSubject {
		return nil, nil
	}
	file, err := root.Read(ctx, "--groups", location)
	if err != nil {
		return nil, err
	}
	return plan.ParseGroups(file)
}

func readLabels(ctx context.Context, root *dataset.Root, o Options) (*plan.Labels, error) {
	file, err := root.Read(ctx, "--labels", o.Labels)
	if err != nil || o.Labels == "" {
		return nil, err
	}
	where, err := plan.ParseWhere(o.Where)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat([]string{o.Target, o.SplitBy}, o.KeepFields, where.Fields())
	return plan.ParseLabels(file, o.LabelsKey, slices.DeleteFunc(wanted, func(name string) bool { return name == "" }))
}

var unsafeInName = regexp.MustCompile(`[^\w-]`)

// classMapName returns the file that holds a target's classes, in a root or an output.
func classMapName(target string) string {
	name := unsafeInName.ReplaceAllString(target, "_")
	return name[:min(len(name), 200)] + "_class_map.json"
}

func readClassMap(ctx context.Context, root *dataset.Root, o Options) (classes events.ClassMap, byImage bool, err error) {
	file, err := root.Read(ctx, "--class-map", o.ClassMap)
	if o.ClassMap == "" && o.Target != "" && o.TargetType != manifest.Value {
		file, err = root.ReadOwn(ctx, classMapName(o.Target))
	}
	if err != nil {
		return nil, false, err
	}
	if byImage = events.IsClassArray(file.Data); byImage && o.Target != events.NSDImage {
		return nil, false, fmt.Errorf("%s is an array over NSD's images, so it needs --target %s", file.Name, events.NSDImage)
	}
	classes, err = file.Parse(events.ParseClassMap)
	return classes, byImage, err
}

// readTransforms reads the files that the transforms name.
func readTransforms(ctx context.Context, root *dataset.Root, t Transforms) (transform.Options, error) {
	options := transform.Options{UnGSR: t.UnGSR, Normalize: t.Normalize, Clamp: t.Clamp, Image: t.Layout == Image, KeepDType: t.DType == SourceDType}
	if !options.KeepDType {
		options.DType = npy.DType(t.DType)
	}
	roi, roiErr := root.Read(ctx, "--roi", t.ROI)
	atlas, atlasErr := root.Read(ctx, "--parcellate", t.Parcellate)
	if err := cmp.Or(roiErr, atlasErr); err != nil {
		return options, err
	}
	var padErr error
	options.PadHeight, options.PadWidth, padErr = ParsePad(t.Pad)
	options.ROI, roiErr = roi.Parse(mask.Parse)
	options.Atlas, atlasErr = atlas.Parse(func(data []byte) (*npy.Array, error) {
		array, err := npy.Parse(data)
		return &array, err
	})
	return options, errors.Join(padErr, roiErr, atlasErr)
}
