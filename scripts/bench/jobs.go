//go:build linux

package main

// job is a row of the table. In its command, IN and URL stand for the input's
// folder, OUT for the output's, and ~ for a space within an argument.
type job struct {
	name, input, command string
}

const (
	hcp    = "clips --dataset hcp --root IN --out OUT"
	unGSR  = hcp + " --ungsr"
	halves = unGSR + " --dtype float16"
	trials = " --mode event --target trial_type"
	storms = " --dataset tcir --root IN --out OUT"
)

// jobs that share an input are adjacent, so that it is made once.
var jobs = []job{
	{"v1 seq", "v1", hcp},
	{"v1 seq, --step 2 --stride 16", "v1", hcp + " --step 2 --stride 16"},
	{"v1 random", "v1", hcp + " --mode random"},
	{"v1 event", "v1", hcp + trials},
	{"v1 --run-stats", "v1", hcp + " --run-stats"},
	{"v1 --dtype float16", "v1", hcp + " --dtype float16"},
	{"v1 --ungsr", "v1", unGSR},
	{"v1 --ungsr --roi", "v1", unGSR + " --roi IN/roi.npy"},
	{"v1 --ungsr --parcellate", "v1", unGSR + " --parcellate IN/atlas.npy"},
	{"v1 --ungsr --normalize frame", "v1", unGSR + " --normalize frame"},
	{"v1 --ungsr --normalize clip", "v1", unGSR + " --normalize clip"},
	{"v1 --ungsr --clamp", "v1", unGSR + " --clamp 3"},
	{"v1 --ungsr --layout image --pad", "v1", unGSR + " --layout image --pad 144x336"},
	{"v1 --ungsr float16", "v1", halves},
	{"v1 --ungsr float16, arrow", "v1", halves + " --format arrow"},
	{"v1 --ungsr float16, tfrecord", "v1", halves + " --format tfrecord"},
	{"v1 seq, arrow", "v1", hcp + " --format arrow"},
	{"v1 seq, tfrecord", "v1", hcp + " --format tfrecord"},
	{"v1 by HTTP", "v1", "clips --dataset hcp --root URL --shards 0-3 --out OUT"},
	{"v1 by pipe", "v1", hcp + " --input pipe:cat~IN/tars/hcp-flat_00000{0..3}.tar"},
	{"v1 stats", "v1", "stats --dataset hcp --root IN"},
	{"v1 verify", "v1", "verify --dataset hcp --root IN"},
	{"v1 split", "v1", "split --dataset hcp --root IN --groups subject --split-ratio a=0.5,b=0.5 --out OUT"},
	{"v1 zstd", "zstd", hcp},
	{"v1 gzip", "gzip", hcp},
	{"output verify", "output", "verify IN"},
	{"output stats", "output", "stats IN"},
	{"output preview", "output", "preview IN --out OUT/clips.png"},
	{"narrow seq", "narrow", hcp},
	{"narrow event", "narrow", hcp + trials},
	{"narrow --ungsr", "narrow", unGSR},
	{"narrow seq, arrow", "narrow", hcp + " --format arrow"},
	{"narrow seq, tfrecord", "narrow", hcp + " --format tfrecord"},
	{"narrow stats", "narrow", "stats --dataset hcp --root IN"},
	{"v2 seq", "v2", hcp},
	{"v2 --parcellate", "v2", hcp + " --parcellate IN/atlas.npy"},
	{"v2 stats", "v2", "stats --dataset hcp --root IN"},
	{"v3 seq", "v3", hcp},
	{"v3 --on-error skip", "v3", hcp + " --on-error skip"},
	{"v3 --normalize frame", "v3", hcp + " --normalize frame"},
	{"video --keys, windows", "video", "clips --dataset generic --root IN --keys left,right --arrays left.rgb.npy,right.rgb.npy,left.t.npy --time-array left.t.npy --out OUT"},
	{"video join", "video", "join --root IN --keys left,right --out OUT"},
	{"tcir convert", "tcir", "convert" + storms},
	{"tcir convert --crop --channels", "tcir", "convert" + storms + " --crop 128 --channels IR1,PMW"},
	{"tcir clips", "tcir", "clips" + storms + " --frames 4"},
	{"tcir stats", "tcir", "stats --dataset tcir --root IN"},
	{"sample", "weights", "sample --source a=IN/weights.csv --weight-column w --epoch-size 120000 --ranks 8 --epochs 32 --out OUT"},
}
