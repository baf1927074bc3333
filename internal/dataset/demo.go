package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/internal/wds"
	"fmriprep-go/mask"
)

// WriteDemo fills a folder with a small synthetic dataset in the real layout.
// Its bytes and times are always the same, so a job on it can resume.
func WriteDemo(dataset, folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := writeDemoFiles(dataset, folder); err != nil {
		return err
	}
	fixed := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Chtimes(path, fixed, fixed)
	})
}

func writeDemoFiles(dataset, folder string) error {
	if dataset == TCIR {
		return tcir.WriteDemo(folder)
	}
	demo := newDemo()
	switch dataset {
	case NSD:
		demo.addNSD()
	case UKBB:
		demo.addUKBB()
	default:
		demo.addHCP()
	}
	for name, pieces := range demo.tars {
		demo.files[name] = bytes.Join(append(pieces, make([]byte, wds.EndSize)), nil)
	}
	for name, data := range demo.files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

type demo struct {
	brain  mask.Mask
	signal *demoSignal
	files  map[string][]byte
	tars   map[string][][]byte // in pieces, without their ends
}

func newDemo() *demo {
	brain := mask.Brain(72, 160)
	return &demo{brain: brain, signal: newDemoSignal(brain), files: map[string][]byte{}, tars: map[string][][]byte{}}
}

var demoTasks = []struct {
	name       string
	conditions []string
}{
	{"EMOTION", []string{"fear", "neut"}},
	{"LANGUAGE", []string{"math", "story"}},
	{"MOTOR", []string{"lf", "lh", "rf", "rh", "t"}},
}

func (d *demo) addHCP() {
	const subjects, frames, tr = 10, 128, 0.72
	table := []byte("Subject,Gender,Age_in_Yrs,Family_ID\n")
	for n := range subjects {
		sub := fmt.Sprint(900101 + 101*n)
		for i, task := range demoTasks {
			key := fmt.Sprintf("sub-%s_mod-tfMRI_task-%s_mag-3T_dir-LR", sub, task.name)
			var trials []string
			responses := map[int]int{}
			for trial := range 5 {
				onset, condition := 3+16*trial, task.conditions[(trial+n)%len(task.conditions)]
				trials = append(trials, fmt.Sprintf(`{"onset":%d.0,"duration":12.0,"trial_type":%q}`, onset, condition))
				responses[int(float64(onset+3)/tr)] = slices.Index(events.HCPConditions, condition)
			}
			tar := fmt.Sprintf(publishedNames[HCP][0], (n+3*i)%4)
			d.addV1(tar, key, events.KeyFields(key).AppendJSON(nil), trials, d.signal.run(key, frames, responses))
		}
		list := SubjectList([]string{"train", "test"}[n/8])
		d.files[list] = fmt.Appendln(d.files[list], sub)
		table = fmt.Appendf(table, "%s,%c,%d,family%d\n", sub, "FM"[n%2], 22+n*7%14, n/2)
	}
	d.files["subjects.csv"] = table
	d.files["hcp-flat_mask.npy"] = d.brain.Encode()
	d.files["atlas.npy"] = d.atlas()
}

// atlas divides the brain into tiles.
func (d *demo) atlas() []byte {
	labels := make([]float64, d.brain.Height*d.brain.Width)
	for i, inside := range d.brain.Pixels() {
		if inside {
			labels[i] = float64(1 + i/d.brain.Width/12*10 + i%d.brain.Width/16)
		}
	}
	return npy.FromFloat64s(npy.Int16, []int{d.brain.Height, d.brain.Width}, labels).Encode()
}

func (d *demo) addNSD() {
	const frames, images = 128, 200
	for n := range 12 {
		sub, run := 1+n/6, 1+n%6
		key := fmt.Sprintf("sub-%02d_ses-01_run-%02d", sub, run)
		var trials []string
		responses := map[int]int{}
		for trial := range 25 {
			image := (n*25 + trial) * 37 % images
			trials = append(trials, fmt.Sprintf(`{"index":%d,"nsd_id":%d}`, 4+4*trial, image+1))
			responses[7+4*trial] = image
		}
		meta := fmt.Appendf(nil, `{"sub":%d,"ses":1,"run":%d}`, sub, run)
		d.addV1(fmt.Sprintf(publishedNames[NSD][0], n%3), key, meta, trials, d.signal.run(key, frames, responses))
	}
	shared := make([]byte, images)
	for image := 0; image < images; image += 10 {
		shared[image] = 1
	}
	d.files["shared1000.npy"] = npy.Array{DType: npy.Bool, Shape: []int{images}, Data: shared}.Encode()
	d.files["nsd-flat_mask.npy"] = d.brain.Encode()
}

func (d *demo) addV1(tar, key string, meta []byte, trials []string, bold npy.Array) {
	d.addSample(tar, key, map[string][]byte{
		Bold:         bold.Encode(),
		metaMember:   meta,
		eventsMember: []byte("[" + strings.Join(trials, ",") + "]"),
		miscMember:   encodeArchive(d.signal.misc(key, bold.Shape[0])),
	})
}

func (d *demo) addUKBB() {
	var rows, columns []float64
	for i, inside := range d.brain.Pixels() {
		if inside {
			rows, columns = append(rows, float64(i/d.brain.Width)), append(columns, float64(i%d.brain.Width))
		}
	}
	count := []int{len(rows)}
	sparse := encodeArchive(map[string]npy.Array{
		"row":   npy.FromFloat64s(npy.Int32, count, rows),
		"col":   npy.FromFloat64s(npy.Int32, count, columns),
		"data":  {DType: npy.Bool, Shape: count, Data: bytes.Repeat([]byte{1}, len(rows))},
		"shape": npy.FromFloat64s(npy.Int64, []int{2}, []float64{float64(d.brain.Height), float64(d.brain.Width)}),
	})
	for n := range 8 {
		sub := fmt.Sprint(9000001 + n)
		key := "sub-" + sub + "_mod-rfMRI"
		meta := field.Fields{{Name: events.Subject, Value: field.OfString(sub)}, {Name: "mod", Value: field.OfString("rfMRI")}}
		d.addSample(fmt.Sprintf(publishedNames[UKBB][0], n%2), key, map[string][]byte{
			Bold: fortranHalves(d.signal.run(key, 96, nil)), metaMember: meta.AppendJSON(nil), maskMember: sparse,
		})
	}
}

func (d *demo) addSample(tar, key string, members map[string][]byte) {
	for _, ext := range slices.Sorted(maps.Keys(members)) {
		size := int64(len(members[ext]))
		d.tars[tar] = append(d.tars[tar], wds.AppendHeader(nil, key+"."+ext, size), members[ext], make([]byte, wds.Padding(size)))
	}
}

func encodeArchive(arrays map[string]npy.Array) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(arrays)) { // writing to memory cannot fail
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		_, _ = member.Write(arrays[name].Encode())
	}
	_ = archive.Close()
	return buffer.Bytes()
}
