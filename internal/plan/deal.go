package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"fmriprep-go/clips"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
)

// shardBytes is about how large a shard is, unless the options say otherwise.
const shardBytes = 512_000_000

// MaxShards is the most shards in a split.
const MaxShards = 1_000_000

// Split is the content of one split.
type Split struct {
	Name string
	// Shards holds the ids of each shard's clips, in order.
	Shards [][]uint32
	// Subjects are those with a clip, sorted.
	Subjects []string
}

// Deal shuffles each split, deals it into shards and completes the Tally.
// clipBytes is about what one clip takes in a shard.
func (p *Plan) Deal(clipBytes int64) error {
	size := p.ShardSize
	if size == 0 {
		size = int(max(shardBytes/clipBytes, 1))
	}
	var unused []uint32
	for split, ids := range p.idsBySplit() {
		name := p.splitter.Names[split]
		if !p.NoShuffle {
			clips.NewRand(p.Seed, "shuffle", name).Shuffle(ids)
		}
		if p.DropRemainder {
			whole := len(ids) - len(ids)%size
			ids, unused = ids[:whole], append(unused, ids[whole:]...)
		}
		if p.NumShards == 0 && len(ids)/size >= MaxShards {
			return fmt.Errorf("%s would have more than the limit of %d shards: raise --shard-size", name, MaxShards)
		}
		p.Splits = append(p.Splits, Split{Name: name, Shards: p.shards(ids, size)})
	}
	if len(unused) == p.total {
		return errors.New("no clips are left: no split fills one shard, and --drop-remainder drops the rest")
	}
	slices.Sort(unused)
	p.count(p.without(unused))
	return nil
}

func (p *Plan) idsBySplit() [][]uint32 {
	sizes, ids := make([]int, len(p.splitter.Names)), make([][]uint32, len(p.splitter.Names))
	for _, c := range p.cuts {
		sizes[c.split] += int(c.count)
	}
	for split, size := range sizes {
		ids[split] = make([]uint32, 0, size)
	}
	for place, c := range p.cuts {
		for i := range uint32(c.count) {
			ids[c.split] = append(ids[c.split], p.firsts[place]+i)
		}
	}
	return ids
}

func (p *Plan) shards(ids []uint32, size int) [][]uint32 {
	if p.NumShards == 0 {
		return slices.Collect(slices.Chunk(ids, size))
	}
	var shards [][]uint32
	for left := min(p.NumShards, len(ids)); left > 0; left-- {
		size := (len(ids) + left - 1) / left
		shards, ids = append(shards, ids[:size]), ids[size:]
	}
	return shards
}

// without returns the cuts less the clips with these sorted ids, which it counts as dropped.
func (p *Plan) without(ids []uint32) []cut {
	if len(ids) == 0 {
		return p.cuts
	}
	var kept []cut
	for place, c := range p.cuts {
		next := 0
		for ; len(ids) > 0 && ids[0] < p.firsts[place]+uint32(c.count); ids = ids[1:] {
			p.drop(p.Tally, remainder, p.item(c), 1)
			dropped := int(ids[0] - p.firsts[place])
			kept, next = append(kept, c.part(next, dropped-next)), dropped+1
		}
		kept = append(kept, c.part(next, int(c.count)-next))
	}
	return slices.DeleteFunc(kept, func(c cut) bool { return c.count == 0 })
}

// count tallies the clips that reach the output.
func (p *Plan) count(cuts []cut) {
	subjects := make([]map[string]string, len(p.Splits))
	for i, split := range p.Splits {
		subjects[i] = map[string]string{}
		p.Tally.Splits[split.Name] = &manifest.Split{Classes: map[string]int{}, ClipsByTR: map[string]int{}, ListedWithoutData: p.absent[split.Name]}
	}
	frames := map[[2]int32]int{}
	for len(cuts) > 0 {
		end := 1
		for end < len(cuts) && cuts[end].run == cuts[0].run {
			end++
		}
		p.countRun(cuts[:end], subjects)
		p.addSharedFrames(frames, cuts[:end])
		cuts = cuts[end:]
	}
	for a := range p.Splits {
		p.Splits[a].Subjects = slices.Sorted(maps.Values(subjects[a]))
		p.Tally.Splits[p.Splits[a].Name].Subjects = len(subjects[a])
		for b := a + 1; b < len(p.Splits); b++ {
			shared := manifest.Overlap{Splits: [2]string{p.Splits[a].Name, p.Splits[b].Name}, Frames: frames[[2]int32{int32(a), int32(b)}]}
			for subject := range subjects[a] {
				if subjects[b][subject] != "" {
					shared.Subjects++
				}
			}
			if shared.Subjects+shared.Frames > 0 {
				p.Tally.Shared = append(p.Tally.Shared, shared)
			}
		}
	}
}

func (p *Plan) countRun(cuts []cut, subjects []map[string]string) {
	run, seen := p.Runs[cuts[0].run], make([]bool, len(p.Splits))
	tr := field.OfFloat(p.trOf(run), 64).Text
	for _, c := range cuts {
		split := p.Tally.Splits[p.Splits[c.split].Name]
		split.Clips += int(c.count)
		if p.trOf(run) > 0 {
			split.ClipsByTR[tr] += int(c.count)
		}
		if p.TargetType == manifest.Class {
			split.Classes[p.className(p.item(c))] += int(c.count)
		}
		if seen[c.split] {
			continue
		}
		seen[c.split], split.Runs = true, split.Runs+1
		if run.Subject() != "" {
			subjects[c.split][subjectID(run.Subject())] = run.Subject()
		}
	}
}
