package dataset

import (
	"fmt"
	"slices"
	"testing"

	"fmriprep-go/internal/hdf5/hdf5test"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
)

// stormRoot has, for each of the three files, rows of an ID and a time.
func stormRoot(rows ...[]string) files {
	root := files{}
	for i, name := range tcir.Names {
		table := []byte("ID,time,data_set,lon,lat,Vmax,R35_4qAVG,MSLP\n")
		for _, row := range rows[i] {
			table = fmt.Appendf(table, "%s,ATLN,1,2,55,0,990\n", row)
		}
		root[name+".csv"], root[name+".npy"] = table, counting(npy.Float32, len(rows[i]), 2, 2, 4).Encode()
	}
	return root
}

func TestStormsAreJoinedAcrossFilesButNotSplits(t *testing.T) {
	first, second := []string{"201401L,2014060100", "201502L,2015060100", "201401L,2014060103"}, []string{"201401L,2014060109"}
	root := stormRoot(first, second, []string{"201701L,2017060100"})
	runs, _, err := gather(t, scannerOf(t, Source{Dataset: TCIR, Root: root.folder(t)}))
	var got []string
	for _, run := range must(runs, err) {
		got = append(got, fmt.Sprint(run.Key, " ", StormSplits[run.Storm.Split(2015)], run.Arrays[0].Shape, run.Storm.GapBefore(run.Frames-1)))
	}
	if want := []string{"201401L train[3 2 2 4] true", "201502L valid[1 2 2 4] false", "201701L test[1 2 2 4] false"}; !slices.Equal(got, want) || runs[0].Storm.GapBefore(1) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, _, err = gather(t, scannerOf(t, Source{Dataset: TCIR, Root: stormRoot(first, second, second).folder(t)}))
	wantError(t, err, "201401L", "would be in two splits")
	short := root.with(tcir.Names[0]+".npy", root[tcir.Names[1]+".npy"])
	_, _, err = gather(t, scannerOf(t, Source{Dataset: TCIR, Root: short.folder(t)}))
	wantError(t, err, tcir.Names[0])
}

func TestStormsAreTheSameInEveryForm(t *testing.T) {
	plain, packed := files{}, files{}
	for _, name := range tcir.Names {
		plain[name+".h5"] = hdf5test.Gunzip(t, "../../testdata/tcir/"+name+".h5.gz")
		packed[name+".h5.tar.gz"] = tarOf(files{"h5": plain[name+".h5"]}.as(name))
	}
	var lists []string
	for _, folder := range []string{"../../testdata/tcir", plain.folder(t), packed.folder(t)} {
		runs, _, err := gather(t, scannerOf(t, Source{Dataset: TCIR, Root: folder}))
		var list []byte
		for _, run := range must(runs, err) {
			list = fmt.Appendln(list, run.Key, run.Arrays[0].Shape, *run.Storm)
		}
		lists = append(lists, string(list))
	}
	if len(slices.Compact(lists)) != 1 {
		t.Error("the forms give different storms")
	}
}
