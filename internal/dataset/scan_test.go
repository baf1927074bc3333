package dataset

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"testing"

	"fmriprep-go/clips"
	"fmriprep-go/events"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

func TestLayoutsAreToldByTheirMembers(t *testing.T) {
	rootMask := mask.New(1, 3, []bool{true, true, true})
	ownMask := mask.New(2, 3, []bool{true, true, false, false, false, true})
	for _, c := range []struct {
		dataset string
		run     files
		layout  string
		tr      float64
		mask    mask.Mask
	}{
		{HCP, v1Run, V1, 0.72, rootMask},
		{HCP, v1Run.with(metaMember, []byte(`{"mag":"7T"}`)), V1, 1, rootMask},
		{HCP, v1Run.with(metaMember, []byte(`{}`)), V1, 0, rootMask},
		{NSD, v1Run.with(metaMember, []byte(`{"sub":1,"x":NaN}`)), V1, 1, rootMask},
		{HCP, v2Run, V2, 1, ownMask},
		{UKBB, v2Run.with(eventsMember, nil), V2, 1, ownMask},
		{HCP, v3Run, V3, 0.8, mask.Mask{}},
		{Generic, files{Bold: counting(npy.Int32, 5, 2, 2).Encode()}, "", 0, mask.Mask{}},
	} {
		tar := tarOf(files{"md": []byte("notes")}.as("README"), c.run.with("extra.bin", []byte("x")).as("./sub-01_run-2"))
		catalog, _, err := scanTar(c.dataset, &Scanner{RootMask: rootMask}, tar)
		if err != nil || len(catalog.Runs) != 1 || len(catalog.Faults) > 0 {
			t.Fatalf("%s %s: %+v, %v", c.dataset, c.layout, catalog, err)
		}
		run := catalog.Runs[0]
		if run.Layout != c.layout || run.TR != c.tr || run.Mask != c.mask || run.Frames != 5 || run.Shard != 7 ||
			run.Key != "sub-01_run-2" || events.Canonical(events.Subject, run.Subject()) != "1" {
			t.Errorf("%s %s with a TR of %v: got %+v", c.dataset, c.layout, c.tr, run)
		}
	}
}

func TestBadRunsAreNamedAndTheOthersKept(t *testing.T) {
	bold, flipped := v1Run[Bold], sparseMask(1)
	flipped[bytes.Index(flipped, []byte("\n\x01\x01\x01"))+1] = 0
	for _, c := range []struct {
		good   files
		member string
		data   []byte
		cause  string
	}{
		{v1Run, Bold, nil, "is missing"},
		{v1Run, Bold, bold[:len(bold)-1], ""},
		{v1Run, Bold, bold[:20], ""},
		{v1Run, Bold, bytes.Replace(bold, []byte("'|u1'"), []byte("'|O' "), 1), "pickle"},
		{v1Run, Bold, counting(npy.Uint8, 5).Encode(), "not (frames, pixels)"},
		{v1Run, Bold, counting(npy.Uint8, 5, 0).Encode(), "nothing in a frame"},
		{v1Run, metaMember, nil, "is missing"},
		{v1Run, metaMember, []byte(`{"mag":`), "invalid JSON"},
		{v1Run, metaMember, []byte(`{"sub":"3"}`), "the subject 3"},
		{v1Run, eventsMember, nil, "is missing"},
		{v1Run, eventsMember, []byte(`[{"onset":NaN}]`), "event 1"},
		{v1Run, miscMember, nil, "is missing"},
		{v1Run, miscMember, []byte("junk"), ""},
		{v1Run, miscMember, misc(5, 4), "mean has the shape [4]"},
		{v2Run, Bold, counting(npy.Float16, 5, 4).Encode(), "differs from the mask's 3"},
		{v2Run, maskMember, sparseMask(2), ""},
		{v2Run, maskMember, flipped, ""},
	} {
		isV1 := c.good[miscMember] != nil
		tar := tarOf(c.good.as("sub-1"), c.good.with(c.member, c.data).as("sub-2"))
		catalog, _, err := scanTar(HCP, &Scanner{Events: Required, Misc: isV1, Stats: isV1}, tar)
		if err != nil || len(catalog.Runs) != 1 || len(catalog.Faults) != 1 {
			t.Errorf("%s %s: %d runs, the faults %v and the error %v", c.member, c.cause, len(catalog.Runs), catalog.Faults, err)
			continue
		}
		wantError(t, catalog.Faults[0], "in.tar: sub-2: ", c.member, c.cause)
	}
}

func TestErrorsThatCannotBeSkipped(t *testing.T) {
	v1, v2 := tarOf(v1Run.as("a")), tarOf(v2Run.as("a"))
	for want, c := range map[string]struct {
		scanner *Scanner
		tar     []byte
	}{
		"in.tar: ":                {&Scanner{}, v1[:len(v1)-1024]},
		"empty":                   {&Scanner{}, tarOf()},
		"LFS":                     {&Scanner{}, []byte("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")},
		"a.bold.npy":              {&Scanner{}, tarOf(v1Run.as("a"), v1Run.as("a"))},
		"the first has jpg":       {&Scanner{}, tarOf(files{"jpg": {1}}.as("a"))},
		"--ungsr needs":           {&Scanner{Misc: true}, v2},
		"--run-stats needs":       {&Scanner{Stats: true}, v2},
		"give them with --events": {&Scanner{Events: Required}, tarOf(v3Run.as("a"))},
	} {
		_, _, err := scanTar(HCP, c.scanner, c.tar)
		wantError(t, err, "in.tar", want)
	}
}

func TestEventsComeFromTheRunOrATable(t *testing.T) {
	nsd := v1Run.with(metaMember, []byte("{}")).with(eventsMember, []byte(`[{"index":3,"nsd_id":10}]`))
	catalog, _, err := scanTar(NSD, &Scanner{Events: Required, TR: 2}, tarOf(nsd.as("a")))
	if event := must(catalog, err).Runs[0].Events[0]; event.Onset != 6 || string(event.Fields.AppendJSON(nil)) != `{"index":3,"nsd_id":9}` {
		t.Errorf("NSD's first layout: %+v", event)
	}
	s := &Scanner{Events: Required}
	s.EventTable = must(events.NewTable("e.csv", []byte("sub,onset\n1,4.5\n"), &s.EventReader))
	catalog, _, err = scanTar(HCP, s, tarOf(v1Run.as("sub-1_dir-LR"), v1Run.as("sub-2"), v1Run.as("sub-1_dir-RL")))
	if runs := must(catalog, err).Runs; runs[0].Events[0].Onset != 4.5 || len(runs[1].Events) != 0 {
		t.Errorf("from a table: %+v", runs)
	}
	_, _, err = s.Root.Gather([]*Catalog{&catalog})
	wantError(t, err, "fit both sub-1_dir-LR and sub-1_dir-RL")
}

func TestStoredStatistics(t *testing.T) {
	for _, c := range []struct {
		run files
		std npy.Array
	}{{v1Run, counting(npy.Float16, 1, 3)}, {v3Run, counting(npy.Float32, 3)}} {
		catalog, contents, err := scanTar(HCP, &Scanner{Stats: true}, tarOf(c.run.as("a")))
		if std := must(ReadStat(contents, must(catalog, err).Runs[0].Stats[1])); !reflect.DeepEqual(std, c.std) {
			t.Errorf("got %v, want %v", std, c.std)
		}
	}
	catalog, contents, err := scanTar(HCP, &Scanner{Misc: true}, tarOf(v1Run.as("a"), v1Run.with(miscMember, misc(4, 3)).as("b")))
	row, reader := []float64{0, 1, 2}, new(RegressionReader)
	if got := must(reader.Read(contents, &must(catalog, err).Runs[0])); !reflect.DeepEqual(got, Regression{row, row, row, row, []float64{0, 1, 2, 3, 4}}) {
		t.Errorf("got %v", got)
	}
	_, err = reader.Read(contents, &catalog.Runs[1])
	wantError(t, err, "misc.npz: global_signal has the shape [4]")
}

func TestGatherBlamesTheMinority(t *testing.T) {
	wide := v2Run.with(maskMember, nil).with(Bold, counting(npy.Float16, 5, 4).Encode())
	root := files{
		"hcp-flat_0.tar": tarOf(wide.as("wide"), v2Run.with(maskMember, sparseMask(0)).as("moved")),
		"hcp-flat_1.tar": tarOf(v2Run.as("b"), v2Run.as("a")),
	}
	runs, faults, err := gather(t, scannerOf(t, Source{Dataset: HCP, Root: root.folder(t)}))
	if err != nil || len(runs) != 2 || runs[0].Key != "b" || len(faults) != 2 {
		t.Fatalf("got %v, %v and %v", runs, faults, err)
	}
	wantError(t, faults[0], "hcp-flat_0.tar: wide: ", "width [4]")
	wantError(t, faults[1], "hcp-flat_0.tar: moved: its mask differs")
	_, _, err = gather(t, scannerOf(t, Source{Dataset: HCP, Root: root.with("hcp-flat_2.tar", tarOf(v2Run.as("copy/a"))).folder(t)}))
	wantError(t, err, "a occurs twice: in hcp-flat_1.tar and in hcp-flat_2.tar")
}

func TestCatalogsSurviveAReceiptAndHashTheirMetadata(t *testing.T) {
	s := &Scanner{Events: Required, Stats: true}
	catalog, _, _ := scanTar(HCP, s, tarOf(v1Run.as("a")))
	var receipt bytes.Buffer
	var loaded Catalog
	must(0, gob.NewEncoder(&receipt).Encode(catalog))
	must(0, gob.NewDecoder(&receipt).Decode(&loaded))
	if loaded.Share(&s.EventReader); !reflect.DeepEqual(loaded, catalog) {
		t.Errorf("got %+v, want %+v", loaded, catalog)
	}
	if edited, _, _ := scanTar(HCP, s, tarOf(v1Run.with(metaMember, []byte(`{"mag":"7T"}`)).as("a"))); edited.Hash == catalog.Hash {
		t.Error("an edit of meta.json kept the hash")
	}
}

// FuzzScan checks that whatever a scan accepts can then be read without a panic.
func FuzzScan(f *testing.F) {
	for _, run := range []files{v1Run, v2Run, v3Run} {
		for options := range byte(8) {
			f.Add(tarOf(run.as("sub-1")), options)
		}
	}
	f.Fuzz(func(t *testing.T, tar []byte, options byte) {
		s := &Scanner{Events: IfPresent, Misc: options&1 > 0, Stats: options&2 > 0}
		catalog, contents, _ := scanTar([]string{HCP, Generic}[options>>2&1], s, tar)
		for _, run := range catalog.Runs {
			array := run.Arrays[0]
			if err := new(Straightener).Copy(make(memory, array.DataSize()), 0, contents, array, clips.Whole(run.Frames)); err != nil {
				t.Errorf("%s cannot be read: %v", run.Key, err)
			}
			for _, stat := range run.Stats {
				_, _ = ReadStat(contents, stat)
			}
			if s.Misc {
				_, _ = new(RegressionReader).Read(contents, &run)
			}
		}
	})
}

func TestOddV1RunIsBadContent(t *testing.T) {
	for cause, odd := range map[string]files{
		"holds float32":     v1Run.with(Bold, counting(npy.Float32, 5, 3).Encode()),
		"its TR is unknown": v1Run.with(metaMember, []byte(`{"mag":"9T"}`)),
	} {
		catalog, _, err := scanTar(HCP, &Scanner{Misc: true, Events: Required}, tarOf(odd.as("a"), v1Run.as("b")))
		if err != nil || len(catalog.Runs) != 1 || len(catalog.Faults) != 1 {
			t.Fatalf("%s: got %v, %v", cause, catalog.Faults, err)
		}
		wantError(t, catalog.Faults[0], cause)
	}
}
